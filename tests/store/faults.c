// SPDX-License-Identifier: MIT
/* Disks that are full, fail or hang. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "driver.h"

#define LOST "protection is lost"
#define REGAINED "protection is regained"

static void put_proc(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		SKIP("cannot set up a user namespace here");
	close(fd);
}

static void make_small_job(void)
{
	char *uids = xformat("0 %d 1", getuid()), *gids = xformat("0 %d 1", getgid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
		SKIP("user namespaces are not allowed here");
	put_proc("/proc/self/setgroups", "deny");
	put_proc("/proc/self/uid_map", uids);
	put_proc("/proc/self/gid_map", gids);
	CHECK_EQ(mkdir(FOLDER, 0777), 0);
	if (mount("tmpfs", FOLDER, "tmpfs", 0, "size=1m"))
		SKIP("cannot mount a tmpfs here");
	make_job();
}

static void fill_disk(void)
{
	static const char block[4 * KIB];
	int fd = open(FOLDER "/filler", O_WRONLY | O_CREAT | O_APPEND, 0600);

	while (write(fd, block, sizeof(block)) > 0)
		;
	CHECK_EQ(errno, ENOSPC);
	close(fd);
}

/* Wait for the loss, and for two retries that must fail in silence. */
static void await_loss(const char *why)
{
	unsigned int before;

	TICK_UNTIL(!saver_state()->protected);
	before = rewinds;
	TICK_UNTIL(rewinds >= before + 3);
	CHECK_HAS(said(), why);
	CHECK_EQ(test_count(said(), LOST), 1);
	CHECK_LACKS(said(), REGAINED);
}

static void await_recovery(void)
{
	TICK_UNTIL(saver_state()->protected);
	CHECK(is_committed());
	CHECK_EQ(test_count(said(), LOST), 1);
	CHECK_EQ(test_count(said(), REGAINED), 1);
	finish_and_check();
	CHECK_EQ(saver_state()->agent_deaths, 0);
}

static void start_with_facts(void)
{
	start();
	live_to = 100;
	TICK_UNTIL(is_committed());
}

TEST(disk_fills_and_is_emptied)
{
	make_small_job();
	start_with_facts();
	fill_disk();
	live_to = 2000;
	saver_status(xformat("running"));
	await_loss("No space left on device");
	unlink(FOLDER "/filler");
	TICK_UNTIL(file_holds(STATUS, "running"));
	await_recovery();
}

TEST(disk_too_small_until_facts_retire)
{
	make_small_job();
	fixed_size = 240 * KIB;
	start();
	live_to = 1;
	TICK_UNTIL(is_committed());
	live_to = 10;
	await_loss("No space left on device");
	live_from = live_to;
	await_recovery();
}

TEST(disk_stays_full)
{
	make_small_job();
	start_with_facts();
	saver_status(xformat("running, at length"));
	TICK_UNTIL(test_exists(STATUS));
	fill_disk();
	live_to = 2000;
	saver_status(xformat("finished"));
	CHECK(!saver_finish(PATIENCE));
	CHECK_EQ(test_count(said(), LOST), 1);
	CHECK(file_holds(STATUS, "finished"));
	CHECK_LACKS(load(), "damaged");
	CHECK(saw_all(0, 100));
}

TEST(disk_full_at_the_start)
{
	make_small_job();
	fill_disk();
	CHECK_EQ(try_start(), EX_IOERR);
	CHECK_HAS(said(), "cannot write to job: No space left on device");
}

static void meet_file_size_limit(void)
{
	struct rlimit limit;

	start_with_facts();
	CHECK_EQ(getrlimit(RLIMIT_FSIZE, &limit), 0);
	limit.rlim_cur = 50001;
	CHECK_EQ(prlimit(saver_state()->agent, RLIMIT_FSIZE, &limit, NULL), 0);
	live_to = 2000;
	await_loss("File too large");
	limit.rlim_cur = limit.rlim_max;
	CHECK_EQ(prlimit(saver_state()->agent, RLIMIT_FSIZE, &limit, NULL), 0);
	await_recovery();
}

TEST(file_size_limit)
{
	meet_file_size_limit();
}

/* Only a plain write delivers SIGXFSZ: the ring's threads block it. */
TEST(file_size_limit_without_io_uring)
{
	forbid(SCMP_SYS(io_uring_setup), SCMP_ACT_ERRNO(EPERM));
	meet_file_size_limit();
}

TEST(file_size_limit_of_zero_at_the_start)
{
	struct rlimit old;
	int err;

	open_folder();
	getrlimit(RLIMIT_FSIZE, &old);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, old.rlim_max });
	err = store_probe(folder);
	setrlimit(RLIMIT_FSIZE, &old);
	CHECK_EQ(err, -EFBIG);
}

TEST(folder_made_unwritable)
{
	make_job();
	/* In a user namespace with no mappings, root too is held to a file's mode. */
	if (!geteuid() && unshare(CLONE_NEWUSER))
		SKIP("user namespaces are not allowed here");
	start_with_facts();
	CHECK_EQ(chmod(FOLDER, 0555), 0);
	new_manifest = xformat("second");
	live_to = 200;
	await_loss("cannot write job.json: Permission denied");
	load();
	CHECK_EQ(nr_seen, 100);
	CHECK_EQ(chmod(FOLDER, 0755), 0);
	await_recovery();
	CHECK(file_holds(MANIFEST, "second"));
}

TEST(segment_deleted_under_the_agent)
{
	start_with_facts();
	unlink(only_segment());
	live_to = 200;
	TICK_UNTIL(strstr(said(), LOST));
	await_recovery();
}

TEST(hung_disk)
{
	start_with_facts();
	kill(saver_state()->agent, SIGSTOP);
	live_to = 200000;
	TICK_UNTIL(!saver_state()->protected);
	CHECK_HAS(said(), "the disk does not answer");
	saver_flush(UINT64_MAX);
	CHECK_LE(next_due * 82, 4 * MIB);
	kill(saver_state()->agent, SIGCONT);
	TICK_UNTIL(saver_state()->protected && is_committed());
	await_recovery();
}

TEST(disk_hung_at_the_finish)
{
	pid_t agent;

	start_with_facts();
	agent = saver_state()->agent;
	CHECK_EQ(mkfifo(MANIFEST ".new", 0600), 0);
	new_manifest = xformat("second");
	CHECK(!saver_finish(100 * MSEC));
	CHECK_EQ(test_count(said(), LOST), 1);
	WAIT_FOR(!pid_alive(agent));
}
