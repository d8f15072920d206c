// SPDX-License-Identifier: MIT
/* Very wide and very deep trees work, and past the stated limits they end with the cause. */
#include "harness/jobs.h"

static void check_extreme(const char *shape, const char *size, const char *answer)
{
	CHECK_PRINTS(start_job(2, test_prog("extremes"), shape, size), answer);
	test_remove(JOB);
	flag_raise("fragile");
	CHECK_PRINTS(start_job(2, test_prog("extremes"), shape, size), answer);
	CHECK(flag_is_up("died"));
}

TEST(a_million_spawns_from_one_parent)
{
	check_extreme("wide", "1000000", "499999500000\n");
}

TEST(recursion_20000_deep)
{
	check_extreme("deep", "20000", "20000\n");
}

TEST(past_the_stack_limit)
{
	struct prog *prog = start_unnamed(1, test_prog("extremes"), "deep", "100000000");

	CHECK_HAS(CHECK_EXIT(prog, EX_SOFTWARE)->err, "stack");
	/* Not a line for each ancestor. */
	CHECK_LE(test_count(prog->err, "\n"), 200);
}

TEST(past_the_limit_on_futures)
{
	struct prog *prog = start_unnamed(1, test_prog("extremes"), "hoard", "17000000");

	CHECK_HAS(CHECK_EXIT(prog, EX_SOFTWARE)->err, "not joined");
}
