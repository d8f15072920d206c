// SPDX-License-Identifier: MIT
/* The API, by programs that use it. */
#include "harness/jobs.h"

static void check_mode(const char *prog, const char *mode, const char *output)
{
	for (int workers = 1; workers <= 3; workers += 2) {
		struct prog *run =
			CHECK_PRINTS(start_unnamed(workers, test_prog(prog), mode), output);

		/* A retry would hide a wrong value that expect() caught. */
		CHECK_EQ(stats_of(run).failures, 0);
	}
}

TEST(every_shape_of_task)
{
	CHECK_EQ(stats_of(CHECK_PRINTS(start_job(2, test_prog("shapes")), "ok\n")).failures, 0);
	/* Now the results come from the store. */
	CHECK_PRINTS(start_job(2, test_prog("shapes")), "ok\n");
}

TEST(a_program_needs_no_launcher)
{
	struct prog *prog = CHECK_PRINTS(prog_start(test_prog("runs"), "nested"), "196418\n");

	CHECK_STR(prog->err, "");
}

TEST(the_exit_status_is_the_programs_own)
{
	CHECK_EXIT(start_job(2, test_prog("runs"), "status"), 34);
}

TEST(futures_are_joined_in_any_order)
{
	check_mode("futures", "shuffle", "1\n");
}

TEST(a_sliding_window_of_futures)
{
	check_mode("futures", "window", "499999500000\n");
}

TEST(unjoined_futures_are_joined_at_the_return)
{
	check_mode("futures", "forget",
		   "child 999\nafter 999\nchild 1999\nafter 1999\nchild 2999\nafter 2999\n");
}

static void check_bad_join(const char *mode)
{
	struct prog *prog = CHECK_EXIT(start_unnamed(2, test_prog("futures"), mode), EX_SOFTWARE);

	CHECK_HAS(prog->err, "join");
	CHECK_STR(prog->out, "");
}

TEST(a_second_join_is_an_error)
{
	check_bad_join("twice");
}

TEST(a_second_join_never_gives_another_futures_result)
{
	check_bad_join("twice-between");
}

TEST(mutual_recursion_across_files)
{
	check_mode("parity", NULL, "4194304\n2097152000\n2097152\n");
}

TEST(filch_run_inside_a_task)
{
	check_mode("runs", "nested", "196418\n");
}

TEST(each_run_sees_the_globals_and_heap_of_its_time)
{
	check_mode("runs", "globals", "11\n44\n99\n");
}

TEST(a_resume_keeps_the_runs_apart)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_job(2, test_prog("runs"), "globals");
	marker("scale 3");
	await_time(now_ns() + SEC);
	kill_everything(prog);
	flag_lower(SLOW);
	CHECK_PRINTS(start_job(2, test_prog("runs"), "globals"), "11\n44\n99\n");
	CHECK_EQ(marks("scale 1"), 2);
	CHECK_EQ(marks("scale 2"), 2);
}

TEST(try_run_returns_the_status_and_main_goes_on)
{
	CHECK_PRINTS(start_unnamed(2, test_prog("runs"), "try"), "status 70, result 5\n55\n");
}

TEST(cxx_destructors_run_when_the_quick_copy_gives_up)
{
	check_mode("destructors", NULL, "2000000 leaves, 0 objects left\n");
}
