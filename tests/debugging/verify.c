// SPDX-License-Identifier: MIT
/* --verify names a task that is not deterministic, and changes nothing for the others. */
#include "harness/jobs.h"

#define LEAVES 64

static struct prog *start_verified(int workers, const char *name, const char *mode)
{
	return prog_start(built("bin/filch"), "run", "-w", xformat("%d", workers), "--verify", "--",
			  test_prog(name), mode);
}

static void check_named(const char *vice, const char *cause)
{
	for (int workers = 1; workers <= 3; workers += 2) {
		const char *err =
			CHECK_EXIT(start_verified(workers, "fickle", vice), EX_SOFTWARE)->err;

		CHECK_HAS(err, "task leaf(i=");
		CHECK_HAS(err, "not deterministic");
		CHECK_HAS(err, cause);
	}
}

TEST(a_task_that_calls_rand)
{
	check_named("rand", "different results");
}

TEST(a_task_with_a_static_counter)
{
	check_named("counter", "different results");
}

TEST(a_task_that_prints_differently)
{
	check_named("text", "different texts");
}

TEST(deterministic_tasks_run_again_and_print_once)
{
	const char *plain = CHECK_EXIT(start_unnamed(1, test_prog("fickle")), 0)->out;

	for (int workers = 1; workers <= 3; workers += 2) {
		test_remove(MARKS);
		CHECK_STR(CHECK_PRINTS(start_verified(workers, "fickle", "none"), plain)->err, "");
		CHECK_GE(marks("leaf"), LEAVES + 1);
	}
}

TEST(blobs_checkpoints_and_offers_pass)
{
	CHECK_PRINTS(start_verified(3, "buggy", NULL),
		     CHECK_EXIT(start_unnamed(1, test_prog("buggy")), 0)->out);
}

TEST(a_serial_run_prints_once)
{
	const char *plain = CHECK_EXIT(start_unnamed(1, test_prog("fickle")), 0)->out;

	test_remove(MARKS);
	CHECK_PRINTS(prog_start(built("bin/filch"), "run", "--serial", "--verify", "--",
				test_prog("fickle")),
		     plain);
	CHECK_GE(marks("leaf"), LEAVES + 1);
}

TEST(each_run_has_the_whole_task_limit)
{
	setenv("FILCH_TASK_LIMIT", "2s", 1);
	CHECK_EXIT(start_verified(1, "fickle", "nap"), 0);
	CHECK_EQ(marks("nap"), 2);
}
