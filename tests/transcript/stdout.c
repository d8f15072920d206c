// SPDX-License-Identifier: MIT
/* --stdout and filch output, as a user meets them. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/jobs.h"

#define TALK "before\ntask\nafter\n"
#define FLOOD_SIZE (100000 * (size_t)64 + strlen(TALK))

#define filch(...) prog_run(built("bin/filch"), __VA_ARGS__)

static struct prog *talk_to(const char *file, const char *mode, void (*prepare)(void))
{
	return prog_startv(ARGV(built("bin/filch"), "run", "-w", "2", "--job", JOB, "--stdout",
				file, "--", test_prog("talk"), mode, file),
			   prepare);
}

static struct prog *talk(const char *mode)
{
	return talk_to("out", mode, NULL);
}

/* In @script, "$@" runs talk with a job folder and --stdout /dev/stdout. */
static struct prog *shell(const char *script, const char *mode)
{
	return prog_start("bash", "-o", "pipefail", "-c", script, "bash", built("bin/filch"), "run",
			  "--job", JOB, "--stdout", "/dev/stdout", "--", test_prog("talk"), mode);
}

static bool holds(const char *path, const char *text)
{
	return !strcmp(test_read(path, NULL) ?: "", text);
}

TEST(the_file_and_the_job_get_the_output_also_at_a_resume)
{
	struct stat st;

	test_write("out", "a longer text, which another program has left\n");
	CHECK(!chmod("out", 0640));
	for (int start = 0; start < 2; start++) {
		struct prog *prog = CHECK_PRINTS(talk("plain"), "");

		CHECK_EQ(pids_where(PID_GROUP, prog->pid).count, 0);
		CHECK_STR(test_read("out", NULL), TALK);
		CHECK_STR(CHECK_PRINTS(filch("output", JOB), TALK)->err, "");
	}
	CHECK(!stat("out", &st));
	CHECK_EQ(st.st_mode & ACCESSPERMS, 0640);
	CHECK_EXIT(filch("clean", JOB), 0);
	CHECK(!test_exists(JOB));
}

TEST(a_refused_start_leaves_the_file_alone)
{
	CHECK_EXIT(talk("plain"), 0);
	CHECK_EXIT(talk("other"), EX_DATAERR);
	CHECK_STR(test_read("out", NULL), TALK);
	CHECK_PRINTS(filch("output", JOB), TALK);
}

TEST(output_is_shown_live_and_followed)
{
	struct prog *prog, *follower;

	flag_raise(SLOW);
	prog = talk("plain");
	WAIT_FOR(holds("out", "before\ntask\n") && holds(JOB "/filch.out", "before\ntask\n"));
	CHECK_HAS(CHECK_PRINTS(filch("output", JOB), "before\ntask\n")->err, "output so far");
	follower = prog_start(built("bin/filch"), "output", "--follow", JOB);
	WAIT_FOR(!strcmp(prog_peek(follower)->out, "before\ntask\n"));
	flag_lower(SLOW);
	CHECK_EXIT(prog, 0);
	CHECK_PRINTS(follower, TALK);
}

static struct prog *start_node(void)
{
	return prog_start(built("bin/filch"), "run", "-w", "1", "--job", JOB, "--listen",
			  "127.0.0.1", "--stdout", "out", "--", test_prog("talk"), "flood");
}

static size_t size_of(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : (size_t)st.st_size;
}

TEST(a_cluster_that_loses_two_leads_writes_each_byte_once)
{
	struct prog *nodes[3], *follower;
	char *whole = CHECK_EXIT(prog_run(test_prog("talk"), "flood"), 0)->out;

	flag_raise(SLOW);
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		nodes[i] = start_node();
		WAIT_FOR(test_count(filch("status", "--json", JOB)->out, "lease_agent") > i);
	}
	follower = prog_start(built("bin/filch"), "output", "--follow", JOB);
	WAIT_FOR(size_of("out") > MIB);
	kill_everything(nodes[0]);
	usleep((useconds_t)(random_u64() % 200000));
	kill_everything(nodes[1]);
	flag_lower(SLOW);
	CHECK_PRINTS(nodes[2], "");
	CHECK(holds("out", whole));
	CHECK(!strcmp(CHECK_EXIT(follower, 0)->out, whole));
}

TEST(a_job_that_kept_none_says_so)
{
	CHECK_PRINTS(start_job(1, test_prog("talk")), TALK);
	CHECK_HAS(CHECK_EXIT(filch("output", JOB), EX_NOINPUT)->err, "--stdout");
	CHECK_HAS(CHECK_EXIT(filch("output", "absent"), EX_USAGE)->err, "does not exist");
	CHECK_EXIT(filch("output"), EX_USAGE);
}

TEST(a_part_does_not_pass_for_the_output_of_a_resume_without_stdout)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = talk("plain");
	WAIT_FOR(holds(JOB "/filch.out", "before\ntask\n"));
	kill_everything(prog);
	flag_lower(SLOW);
	CHECK_PRINTS(start_job(1, test_prog("talk"), "plain", "out"), TALK);
	CHECK_EXIT(filch("output", JOB), EX_NOINPUT);
}

static void check_last_words(const char *mode, int status, const char *text)
{
	struct prog *prog = CHECK_EXIT(talk(mode), status);

	WAIT_FOR(!pids_where(PID_GROUP, prog->pid).count);
	CHECK_STR(test_read("out", NULL), text);
	test_remove(JOB);
	test_remove("out");
}

TEST(last_words_come_out)
{
	check_last_words("crash", 128 + SIGABRT, TALK);
	check_last_words("_exit", 3, TALK);
	check_last_words("late", 0, TALK "handler\ndestructor\n");
	check_last_words("early", 2, "before\n");
	check_last_words("early-crash", 128 + SIGABRT, "before\n");
}

TEST(main_may_set_or_clear_the_variable)
{
	CHECK_PRINTS(start_unnamed(1, test_prog("talk"), "setenv", "late"), "");
	CHECK_STR(test_read("late", NULL), TALK);
	CHECK_PRINTS(talk("unsetenv"), TALK);
	CHECK(!test_exists("out"));
}

TEST(a_link_stays_a_link)
{
	struct stat st;

	CHECK(!mkdir("far", 0700) && !symlink("real", "far/link") && !symlink("far/link", "out"));
	for (int start = 0; start < 2; start++) {
		CHECK_EXIT(talk("plain"), 0);
		CHECK_STR(test_read("far/real", NULL), TALK);
		CHECK(!lstat("out", &st) && S_ISLNK(st.st_mode));
	}
}

TEST(dev_null_leaves_the_jobs_copy)
{
	CHECK_PRINTS(talk_to("/dev/null", "plain", NULL), "");
	CHECK_PRINTS(filch("output", JOB), TALK);
}

TEST(a_fifo_without_a_reader_holds_up_only_the_exit)
{
	struct prog *prog;

	CHECK(!mkfifo("out", 0600));
	prog = talk("flood");
	marker("ran");
	WAIT_FOR(size_of(JOB "/filch.out") == FLOOD_SIZE);
	CHECK(!prog_ended(prog));
	CHECK_EXIT(prog_run("cmp", "out", JOB "/filch.out"), 0);
	CHECK_EXIT(prog, 0);
}

TEST(a_reader_that_takes_nothing_holds_no_process_up)
{
	static const int signals[] = { SIGTERM, SIGKILL };

	CHECK(!mkfifo("out", 0600) && open("out", O_RDWR | O_CLOEXEC) >= 0);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct prog *prog = talk("flood");

		WAIT_FOR(marks("ran") > i);
		kill(prog->pid, signals[i]);
		CHECK_EXIT(prog, signals[i] == SIGTERM ? EX_TEMPFAIL : 128 + SIGKILL);
		WAIT_FOR(!pids_where(PID_GROUP, prog->pid).count);
	}
}

TEST(a_descriptor_is_written_and_not_replaced)
{
	CHECK_PRINTS(shell("echo first; \"$@\"; echo last", "plain"), "first\n" TALK "last\n");
	CHECK_PRINTS(shell("\"${@:1:5}\" /dev/fd/3 \"${@:7}\" 3>&1 >other | cat", "plain"), TALK);
}

TEST(a_closed_pipe_ends_the_program)
{
	struct prog *prog = CHECK_EXIT(shell("\"$@\" | head -1", "flood"), 128 + SIGPIPE);

	CHECK_STR(prog->out, "before\n");
	CHECK_STR(prog->err, "");
	test_remove(JOB);
	CHECK_HAS(CHECK_EXIT(shell("\"$@\" | head -1", "deaf"), EX_IOERR)->err, "Broken pipe");
}

static int terminal;

static void print_to_terminal(void)
{
	dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDOUT_FILENO);
}

TEST(a_terminal_gets_each_line_at_once)
{
	char text[64] = "";
	struct prog *prog;

	terminal = posix_openpt(O_RDWR | O_NOCTTY);
	CHECK(terminal >= 0 && !unlockpt(terminal));
	prog = talk_to("/dev/stdout", "pause", print_to_terminal);
	while (!strstr(text, "after"))
		CHECK(read(terminal, text + strlen(text), sizeof(text) - 1 - strlen(text)) > 0);
	flag_raise("go");
	CHECK_EXIT(prog, 0);
}

TEST(a_file_that_cannot_be_written_is_refused_before_any_work)
{
	CHECK_HAS(CHECK_EXIT(talk_to("no/out", "plain", NULL), EX_IOERR)->err,
		  "no/out: No such file");
	CHECK_HAS(CHECK_EXIT(talk_to(".", "plain", NULL), EX_IOERR)->err, "Is a directory");
	CHECK(!symlink("out", "out"));
	CHECK_HAS(CHECK_EXIT(talk("plain"), EX_IOERR)->err, "symbolic links");
	CHECK(test_exists(JOB) || !mkdir(JOB, 0700));
	CHECK_HAS(CHECK_EXIT(talk_to(JOB "/out", "plain", NULL), EX_USAGE)->err, "job folder");
	CHECK_EQ(marks("ran"), 0);
}

static void mount_small(const char *folder, const char *options)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		SKIP("a mount namespace needs root");
	CHECK(!mkdir(folder, 0700) && !mount("small", folder, "tmpfs", 0, options));
}

TEST(a_full_or_read_only_disk_gives_74_and_the_work_is_kept)
{
	struct prog *prog;

	mount_small("small", "size=1m");
	prog = CHECK_EXIT(talk_to("small/out", "flood", NULL), EX_IOERR);
	CHECK_HAS(prog->err, "small/out: No space left on device");
	CHECK_EQ(CHECK_EXIT(filch("output", JOB), 0)->out_size, FLOOD_SIZE);
	CHECK_STR(prog_run("ls", "-A", "small")->out, "out\n");

	CHECK(!mount(NULL, "small", NULL, MS_REMOUNT | MS_RDONLY, NULL));
	CHECK_HAS(CHECK_EXIT(talk_to("small/out", "flood", NULL), EX_IOERR)->err, "Read-only");
	CHECK(!mount(NULL, "small", NULL, MS_REMOUNT, "size=16m"));
	CHECK_EXIT(talk_to("small/out", "flood", NULL), 0);
	CHECK_EXIT(prog_run("cmp", "small/out", JOB "/filch.out"), 0);
}

TEST(a_full_temporary_folder_gives_74)
{
	mount_small("small", "size=1m");
	setenv("TMPDIR", "small", 1);
	CHECK_HAS(CHECK_EXIT(talk("flood"), EX_IOERR)->err, "No space left on device");
}
