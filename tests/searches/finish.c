// SPDX-License-Identifier: MIT
/* filch_finish() ends a run whose other tasks never would. */
#include "harness/jobs.h"

static void check_finishes(const char *mode, const char *output)
{
	struct prog *prog = start_job(3, test_prog("any"), mode);

	WAIT_FOR(strstr(prog_peek(prog)->out, "searching\n"));
	flag_raise("shown");
	CHECK_EQ(stats_of(CHECK_PRINTS(prog, output)).failures, 0);
	CHECK_EQ(pids_where(PID_GROUP, prog->pid).count, 0);
	CHECK_STR(job_look().state, "finished");
	test_remove(MARKS);
	CHECK_PRINTS(start_job(3, test_prog("any"), mode), output);
	CHECK_EQ(marks(NULL), 0);
}

TEST(beside_leaves_that_spin_and_block)
{
	check_finishes("leaves", "searching\nproof\n84\n");
}

TEST(from_a_tiny_task_in_quick_code)
{
	check_finishes("tiny", "searching\n1400002\n");
}

TEST(what_the_root_printed_before_it_finished_is_shown)
{
	CHECK_PRINTS(start_unnamed(2, test_prog("any"), "announce"), "run 1\n7\nrun 2\n14\n");
}

TEST(in_a_serial_run)
{
	setenv("FILCH_SERIAL", "1", 1);
	flag_raise("shown");
	CHECK_PRINTS(prog_start(test_prog("any"), "tiny"), "searching\n1400002\n");
}

TEST(naming_another_task_than_the_root)
{
	CHECK_HAS(CHECK_EXIT(start_unnamed(2, test_prog("any"), "wrong-root"), EX_SOFTWARE)->err,
		  "filch_finish names find, which is not the task that filch_run is running");
}
