// SPDX-License-Identifier: MIT
/* filch_once() gives every start of a job the same values. */
#include "harness/jobs.h"

static struct prog *start_once(void)
{
	return start_job(2, test_prog("once"));
}

TEST(the_values_outlive_the_job)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_once();
	WAIT_FOR(marks("run 2"));
	/* The time within which filch promises to commit. */
	await_time(now_ns() + SEC);
	kill_everything(prog);
	flag_lower(SLOW);
	CHECK_PRINTS(start_once(), prog->out);
	CHECK_PRINTS(start_once(), prog->out);
	CHECK_EQ(marks("run 1"), 1);
	CHECK_EQ(marks("run 2"), 2);
}

TEST(a_fresh_start_draws_again)
{
	const char *before = CHECK_EXIT(start_once(), 0)->out;

	setenv("FILCH_FRESH", "1", 1);
	CHECK_LACKS(CHECK_EXIT(start_once(), 0)->out, before);
}

TEST(a_task_may_not_draw)
{
	CHECK_HAS(CHECK_EXIT(start_unnamed(2, test_prog("once"), "task"), EX_SOFTWARE)->err,
		  "filch_once is for main");
}
