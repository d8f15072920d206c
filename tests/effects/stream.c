// SPDX-License-Identifier: MIT
/* What filch_fopen() does to the file system, with O_TMPFILE and without. */
#include <errno.h>
#include <filch/long.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "effects/out.h"

#define NOBODY 65534

/* Returns 0 or the errno. */
static int put(const char *path, const char *text)
{
	FILE *file = filch_fopen(path, "w");

	if (!file)
		return errno;
	fputs(text, file);
	return fclose(file) ? errno : 0;
}

/* From now on, the system call @number gets @action, if it meets @count conditions. */
static void intercept(int number, uint32_t action, unsigned int count, struct scmp_arg_cmp *when)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	CHECK(!seccomp_rule_add_array(filter, action, number, count, when));
	CHECK(!seccomp_load(filter));
}

#define TEST_BOTH_WAYS(name)                                                   \
	static void name(void);                                                \
	TEST(name)                                                             \
	{                                                                      \
		name();                                                        \
	}                                                                      \
	TEST(name##_without_tmpfile)                                           \
	{                                                                      \
		intercept(SYS_openat, SCMP_ACT_ERRNO(EOPNOTSUPP), 1,           \
			  &SCMP_A2(SCMP_CMP_MASKED_EQ, O_TMPFILE, O_TMPFILE)); \
		name();                                                        \
	}                                                                      \
	static void name(void)

TEST_BOTH_WAYS(the_file_appears_at_the_close)
{
	FILE *file;

	make_out(NULL);
	umask(027);
	file = filch_fopen(OUT, "wb");
	CHECK(file && fputs("????tail", file) >= 0 && !fflush(file));
	check_out(NULL);
	CHECK(!fseek(file, 0, SEEK_SET) && fputs("head", file) >= 0);
	CHECK(fseek(file, -100, SEEK_CUR) && errno == EINVAL);
	CHECK(!fseek(file, -1, SEEK_END) && ftell(file) == 7 && fputs("ls", file) >= 0);
	/* The name keeps the meaning that it had at the open. */
	CHECK(!chdir("out") && !fclose(file) && !chdir(".."));
	check_out("headtails");
	CHECK_EQ(stat_of(OUT).st_mode & ALLPERMS, 0640);
}

TEST_BOTH_WAYS(only_other_bytes_replace_a_file)
{
	const char *texts[] = { xformat("%300000s", "a"), xformat("%300000s", "b"), " ", "" };

	make_out("old");
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		ino_t inode;

		CHECK_EQ(put(OUT, texts[i]), 0);
		check_out(texts[i]);
		backdate_out();
		inode = stat_of(OUT).st_ino;
		CHECK_EQ(put(OUT, texts[i]), 0);
		CHECK(out_is_untouched() && stat_of(OUT).st_ino == inode);
	}
}

TEST_BOTH_WAYS(links_modes_and_owners_stay)
{
	uid_t owner = geteuid() ? geteuid() : NOBODY;

	make_out(NULL);
	CHECK(!mkdir("links", 0755) && !symlink("links/next", "first") &&
	      !symlink("../" OUT, "links/next"));
	CHECK_EQ(put("first", "made"), 0);
	check_out("made");
	CHECK(!chown(OUT, owner, -1) && !chmod(OUT, 0751));
	CHECK_EQ(put("first", "replaced"), 0);
	check_out("replaced");
	CHECK(S_ISLNK(stat_of("first").st_mode) && S_ISLNK(stat_of("links/next").st_mode));
	CHECK_EQ(stat_of(OUT).st_mode & ALLPERMS, 0751);
	CHECK_EQ(stat_of(OUT).st_uid, owner);
}

TEST_BOTH_WAYS(a_failed_write_fails_the_close_even_if_room_returns)
{
	struct rlimit roomy;
	FILE *file;

	make_out("old");
	signal(SIGXFSZ, SIG_IGN);
	file = filch_fopen(OUT, "w");
	CHECK(!getrlimit(RLIMIT_FSIZE, &roomy));
	CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10000, roomy.rlim_max }));
	CHECK(fprintf(file, "%100000s", "") < 0);
	CHECK(!setrlimit(RLIMIT_FSIZE, &roomy));
	clearerr(file);
	CHECK(fclose(file) == EOF && errno == EFBIG);
	check_out("old");
}

TEST_BOTH_WAYS(a_failed_sync_leaves_the_old_file)
{
	make_out("old");
	intercept(SYS_fsync, SCMP_ACT_ERRNO(ENOSPC), 0, NULL);
	CHECK_EQ(put(OUT, "new"), ENOSPC);
	check_out("old");
}

TEST_BOTH_WAYS(a_failed_rename_leaves_the_old_file)
{
	make_out("old");
	intercept(SCMP_SYS(renameat), SCMP_ACT_ERRNO(EIO), 0, NULL);
	CHECK_EQ(put(OUT, "new"), EIO);
	check_out("old");
}

TEST_BOTH_WAYS(a_stream_that_is_never_closed_leaves_nothing)
{
	int status;

	make_out(NULL);
	fflush(NULL);
	if (!fork())
		exit(fputs("text", filch_fopen(OUT, "w")) < 0);
	CHECK(wait(&status) > 0 && !status);
	check_out(NULL);
}

TEST(a_fork_neither_writes_nor_closes_its_parents_file)
{
	FILE *file;
	int status;

	make_out(NULL);
	file = filch_fopen(OUT, "w");
	fputs("once", file);
	if (!fork())
		_exit(!fclose(file));
	CHECK(wait(&status) > 0 && !status);
	check_out(NULL);
	CHECK(!fclose(file));
	check_out("once");
}

/* With syncs that do nothing, much of the writer's time is spent between link and rename. */
static _Noreturn void rewrite_for_ever(const char *one, const char *other)
{
	setpgid(0, 0);
	intercept(SYS_fsync, SCMP_ACT_ERRNO(0), 0, NULL);
	mark("writing");
	while (!put(OUT, one) && !put(OUT, other))
		;
	_exit(1);
}

TEST(a_kill_at_any_moment_leaves_one_whole_file)
{
	const char *one = xformat("%9000s", "one"), *other = xformat("%9000s", "other");
	int probe = open(".", O_TMPFILE | O_WRONLY, 0600);
	unsigned int seed = 1;

	if (probe < 0)
		SKIP("the scratch folder has no O_TMPFILE");
	make_out(one);
	for (unsigned int round = 1; round <= 200; round++) {
		int alive[2], status;
		const char *text;
		pid_t pid;

		CHECK(!pipe(alive));
		pid = fork();
		if (!pid)
			rewrite_for_ever(one, other);
		close(alive[1]);
		WAIT_FOR(marks("writing") == round);
		usleep(rand_r(&seed) % 1000);
		CHECK(!kill(-pid, SIGKILL) && wait(&status) == pid && WIFSIGNALED(status));
		/* The end of the pipe is the end of any child that it had. */
		CHECK(!read(alive[0], &status, 1) && !close(alive[0]));
		text = test_read(OUT, NULL);
		check_out(text && !strcmp(text, one) ? one : other);
	}
}

TEST(a_pipe_is_written_and_not_replaced)
{
	char text[8] = "";
	int end;

	CHECK(!mkfifo("pipe", 0600));
	end = open("pipe", O_RDONLY | O_NONBLOCK);
	CHECK_EQ(put("pipe", "text"), 0);
	CHECK_EQ(read(end, text, sizeof(text)), 4);
	CHECK(S_ISFIFO(stat_of("pipe").st_mode));
}

TEST(a_read_only_file_is_refused)
{
	make_out("old");
	CHECK(!chmod(OUT, 0444) && !chmod("out", 0777) && !chmod(".", 0755));
	CHECK(geteuid() || !seteuid(NOBODY));
	CHECK_EQ(put("out/other", "new"), 0);
	CHECK_EQ(put(OUT, "new"), EACCES);
	CHECK_STR(test_read(OUT, NULL), "old");
}

TEST(bad_arguments_fail_at_the_open)
{
	static const char *const modes[] = { "r", "a", "w+", "wx", "", NULL };

	make_out("old");
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		CHECK(!filch_fopen(OUT, modes[i]) && errno == EINVAL);
	CHECK(!symlink("loop", "loop"));
	CHECK_EQ(put("loop", ""), ELOOP);
	CHECK_EQ(put("", ""), ENOENT);
	CHECK_EQ(put("missing/file", ""), ENOENT);
	CHECK_EQ(put("out", ""), EISDIR);
	CHECK_EQ(put("out/", ""), EISDIR);
	CHECK_EQ(put(OUT "/below", ""), ENOTDIR);
	CHECK_EQ(put(xformat("out/%0300d", 0), ""), ENAMETOOLONG);
	CHECK_EQ(put(xformat("%05000d", 0), ""), ENAMETOOLONG);
	check_out("old");
}
