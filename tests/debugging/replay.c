// SPDX-License-Identifier: MIT
/* filch replay gives the failed task its blobs, and changes nothing. */
#include "harness/jobs.h"

static const char *snapshot(void)
{
	return CHECK_EXIT(prog_start("sh", "-c", "cd " JOB " && ls -A && cksum *"), 0)->out;
}

static void break_job(const char *bug)
{
	flag_raise(bug);
	CHECK_HAS(CHECK_EXIT(start_job(2, test_prog("buggy")), EX_SOFTWARE)->err, "filch replay");
}

static struct prog *check_replay(int status)
{
	const char *before = snapshot();
	struct prog *prog;

	test_remove(MARKS);
	prog = CHECK_EXIT(prog_start(built("bin/filch"), "replay", JOB), status);
	CHECK_STR(test_read(MARKS, NULL),
		  xformat("<item>%d\n<item 2 got second and 40>%d\n", prog->pid, prog->pid));
	CHECK_STR(snapshot(), before);
	return prog;
}

TEST(a_crash)
{
	break_job("crash");
	check_replay(128 + SIGABRT);
}

TEST(a_failure)
{
	break_job("fail");
	CHECK_HAS(check_replay(EX_SOFTWARE)->err, "second is too long");
}

TEST(a_failure_under_keep_going)
{
	setenv("FILCH_KEEP_GOING", "1", 1);
	break_job("fail");
	CHECK_HAS(check_replay(EX_SOFTWARE)->err, "second is too long");
}

TEST(a_task_whose_trouble_is_gone)
{
	break_job("fail");
	flag_lower("fail");
	CHECK_STR(check_replay(0)->out, "second 144\n");
}

TEST(ctrl_c_ends_it)
{
	struct prog *prog;

	break_job("fail");
	flag_lower("fail");
	flag_raise("hang");
	prog = prog_start(built("bin/filch"), "replay", JOB);
	WAIT_FOR(flag_is_up("hanging"));
	CHECK(kill(-prog->pid, SIGINT) == 0);
	WAIT_FOR(prog_ended(prog));
	CHECK_EXIT(prog, 128 + SIGINT);
}

TEST(a_job_that_has_finished_since_has_nothing_to_replay)
{
	break_job("fail");
	flag_lower("fail");
	CHECK_EXIT(start_job(2, test_prog("buggy")), 0);
	test_remove(MARKS);
	CHECK_EXIT(prog_start(built("bin/filch"), "replay", JOB), EX_DATAERR);
	CHECK_EQ(marks(NULL), 0);
}
