// SPDX-License-Identifier: MIT
/* Damaged segments, a full or stalled disk, a kernel without io_uring, and a pool in a file. */
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mount.h>

#include "faults/stop.h"

#define BLOCK 4096
#define STORED 400

struct segment {
	int fd;
	off_t size;
};

static struct segment largest_segment(void)
{
	struct segment largest = { 0 };
	struct stat st;
	glob_t files;

	CHECK(glob(JOB "/*.seg", 0, NULL, &files) == 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (!stat(files.gl_pathv[i], &st) && st.st_size > largest.size)
			largest = (struct segment){ open(files.gl_pathv[i], O_RDWR), st.st_size };
	CHECK_GE(largest.size, 4 * BLOCK);
	return largest;
}

/* Stop a job, damage it, and resume. Returns the percentage of its finished leaves that were lost.
 */
static unsigned int percent_lost(void (*damage)(struct segment segment))
{
	struct leaf_runs done;
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_job(16, test_prog("leaves"));
	WAIT_FOR(leaf_runs().ends >= STORED);
	CHECK(kill(prog->pid, SIGTERM) == 0);
	CHECK_EXIT(prog, EX_TEMPFAIL);
	done = leaf_runs();

	damage(largest_segment());
	CHECK_HAS(resume_leaves()->err, ".seg is damaged");
	/* The damage is not met for ever after. */
	CHECK_LACKS(resume_leaves()->err, "damaged");
	return 100 * leaves_redone(&done) / done.ends;
}

static void cut_short(struct segment segment)
{
	CHECK(ftruncate(segment.fd, segment.size * 3 / 4 + 1) == 0);
}

TEST(a_segment_cut_short)
{
	CHECK_LE(percent_lost(cut_short), 40);
}

/* Early in the segment, so that nearly all that is kept lies after it. */
static void zero_block(struct segment segment)
{
	static const char zeros[BLOCK];

	CHECK_EQ(pwrite(segment.fd, zeros, BLOCK, BLOCK), BLOCK);
}

TEST(a_zeroed_block)
{
	CHECK_LE(percent_lost(zero_block), 25);
}

static void flip_bit(struct segment segment)
{
	char byte;

	CHECK_EQ(pread(segment.fd, &byte, 1, segment.size / 2), 1);
	byte ^= 0x10;
	CHECK_EQ(pwrite(segment.fd, &byte, 1, segment.size / 2), 1);
}

TEST(a_flipped_bit)
{
	CHECK_LE(percent_lost(flip_bit), 10);
}

static void zero_all(struct segment segment)
{
	CHECK(ftruncate(segment.fd, 0) == 0 && ftruncate(segment.fd, segment.size) == 0);
}

TEST(a_start_from_zero_is_never_silent)
{
	CHECK_GE(percent_lost(zero_all), 90);
}

/* Move to a small disk that only this test sees. Marks and flags need room, so they stay here. */
static void put_job_on_small_disk(void)
{
	char *uid = xformat("0 %d 1", getuid()), *gid = xformat("0 %d 1", getgid());

	if (unshare(CLONE_NEWNS)) {
		if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
			SKIP("no mount namespace: %s", strerror(errno));
		test_write("/proc/self/setgroups", "deny");
		test_write("/proc/self/uid_map", uid);
		test_write("/proc/self/gid_map", gid);
	}
	CHECK(mkdir("disk", 0755) == 0);
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("small", "disk", "tmpfs", 0, "size=4m"))
		SKIP("cannot mount a tmpfs: %s", strerror(errno));
	CHECK(mkdir("disk/job", 0755) == 0 && symlink("disk/job", JOB) == 0);
}

/* Also when the job frees a block. */
static void fill_disk(void)
{
	static const char block[BLOCK];
	int fd = open("disk/filler", O_WRONLY | O_CREAT | O_APPEND, 0644);

	while (write(fd, block, sizeof(block)) > 0)
		;
	CHECK_EQ(errno, ENOSPC);
	close(fd);
}

static void fill_disk_until_noticed(struct prog *prog)
{
	WAIT_FOR((fill_disk(), strstr(prog_peek(prog)->err, "protection is lost")));
	CHECK_HAS(prog->err, strerror(ENOSPC));
}

TEST(a_job_finishes_on_a_full_disk)
{
	struct prog *prog;

	put_job_on_small_disk();
	prog = start_leaves(NULL);
	fill_disk_until_noticed(prog);
	finish_leaves(prog);
}

TEST(protection_is_regained_when_there_is_room)
{
	struct prog *prog;

	put_job_on_small_disk();
	prog = start_leaves(NULL);
	fill_disk_until_noticed(prog);
	await_marks(20 * WORKERS);
	CHECK(unlink("disk/filler") == 0);
	WAIT_FOR(strstr(prog_peek(prog)->err, "protection is regained"));
	check_protected(prog);
}

TEST(a_disk_that_is_full_at_the_start_exits_74)
{
	put_job_on_small_disk();
	fill_disk();
	CHECK_HAS(CHECK_EXIT(start_job(2, test_prog("leaves")), EX_IOERR)->err, strerror(ENOSPC));
	CHECK_EQ(marks(NULL), 0);
}

/* A stopped agent is a disk that never answers. */
TEST(workers_never_wait_for_the_store)
{
	struct prog *prog = start_leaves(NULL);
	pid_t agent = job_await(WORKERS).agent;

	CHECK(kill(agent, SIGSTOP) == 0);
	WAIT_FOR(strstr(prog_peek(prog)->err, "protection is lost"));
	flag_lower(SLOW);
	WAIT_FOR(leaf_runs().ends >= LEAVES);
	kill(agent, SIGCONT);
	finish_leaves(prog);
}

/* As Docker's default profile does. */
static void forbid_io_uring(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	CHECK(!seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(io_uring_setup), 0));
	CHECK(!seccomp_load(filter));
}

TEST(a_job_is_protected_without_io_uring)
{
	struct prog *prog = start_leaves(forbid_io_uring);

	CHECK_LACKS(test_read(xformat("/proc/%d/maps", job_await(WORKERS).agent), NULL),
		    "io_uring");
	check_protected(prog);
}

TEST(a_pool_in_a_file)
{
	const char *const *command = ARGV(built("bin/filch"), "run", "-w", "4", "--job", JOB,
					  "--pool", "test.pool", "--", test_prog("leaves"));
	struct leaf_runs committed;
	struct prog *prog;
	pid_t master;

	flag_raise(SLOW);
	prog = prog_startv(command, NULL);
	await_marks(10 * WORKERS);
	master = job_await(WORKERS).master;
	CHECK_HAS(test_read(xformat("/proc/%d/maps", master), NULL), "test.pool");
	CHECK(kill(master, SIGKILL) == 0);
	await_marks(10 * WORKERS);
	committed = await_commit();
	kill_everything(prog);
	finish_leaves(prog_startv(command, NULL));
	/* The master's kill may have caught one between its last mark and its return. */
	CHECK_LE(leaves_redone(&committed), 1);
}

TEST(a_pool_never_overwrites_someones_file)
{
	struct prog *prog;

	test_write("thesis", "four years");
	setenv("FILCH_POOL", "thesis", 1);
	prog = prog_wait(start_unnamed(2, test_prog("leaves")));
	CHECK_NE(prog->status, 0);
	CHECK_HAS(prog->err, "thesis");
	CHECK_STR(test_read("thesis", NULL), "four years");
}
