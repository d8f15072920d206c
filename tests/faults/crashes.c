// SPDX-License-Identifier: MIT
/* A task that crashes is tried three times, and then named. */
#include "harness/jobs.h"

#define ANSWER "1016\n"

static struct prog *start_crash(int workers, const char *mode)
{
	return start_job(workers, test_prog("crash"), mode);
}

static struct prog *check_report(int workers, const char *mode)
{
	struct prog *prog;

	flag_raise("broken");
	prog = CHECK_EXIT(start_crash(workers, mode), EX_SOFTWARE);
	CHECK_HAS(prog->err, "task culprit(a=1, b=-2) crashed 3 times");
	CHECK_HAS(prog->err, "in middle(x=7.5)");
	CHECK_HAS(strstr(prog->err, "in middle"), "in root(n=7)");
	CHECK_LACKS(prog->err, "bystander(");
	CHECK_STR(prog->out, "");
	CHECK_EQ(marks("try"), 3);
	CHECK_EQ(marks("groundwork"), 1);
	CHECK_EQ(pids_where(PID_GROUP, prog->pid).count, 0);
	CHECK_STR(job_look().state, "failed");
	return prog;
}

static void check_backtrace(const struct prog *prog)
{
	CHECK_HAS(prog->err, "backtrace:");
	CHECK_HAS(strstr(prog->err, "backtrace:"), "progs/crash");
}

TEST(a_called_task_is_named)
{
	check_backtrace(check_report(1, "called"));
}

TEST(a_spawned_task_is_named)
{
	check_backtrace(check_report(1, "spawned"));
}

TEST(a_task_is_named_with_thieves_about)
{
	check_backtrace(check_report(4, "spawned"));
}

TEST(abort_is_a_crash)
{
	check_backtrace(check_report(2, "abort"));
}

TEST(exit_in_a_task_is_not_success)
{
	flag_raise("broken");
	CHECK_HAS(CHECK_EXIT(start_crash(2, "exit"), EX_SOFTWARE)->err, "culprit(a=1, b=-2)");
}

TEST(a_tiny_task_in_quick_code_is_named)
{
	struct prog *prog = CHECK_EXIT(start_crash(2, "tiny"), EX_SOFTWARE);

	CHECK_HAS(prog->err, "task range(from=700001, count=1) crashed 3 times");
	CHECK_HAS(prog->err, "in range(from=700000, count=2)");
	CHECK_HAS(prog->err, "in range(from=0, count=1048576)");
}

TEST(finished_work_outlives_the_failure)
{
	check_report(2, "called");
	flag_lower("broken");
	CHECK_PRINTS(start_crash(2, "called"), ANSWER);
	CHECK_EQ(marks("groundwork"), 1);
}

TEST(two_crashes_are_forgiven)
{
	flag_raise("flaky");
	CHECK_PRINTS(start_crash(2, "spawned"), ANSWER);
	CHECK_EQ(marks("try"), 2);
}

TEST(signals_from_outside_are_not_blamed_on_the_task)
{
	static const int signals[] = { SIGSEGV, SIGABRT, SIGKILL, SIGBUS };
	const unsigned int kills = 3 * ARRAY_SIZE(signals);
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_crash(2, "called");
	for (unsigned int i = 0; i < kills; i++) {
		WAIT_FOR(marks("waiting") > i);
		if (i == kills - 1)
			flag_lower(SLOW);
		CHECK(kill(marker("waiting"), signals[i % ARRAY_SIZE(signals)]) == 0);
	}
	CHECK_PRINTS(prog, ANSWER);
}
