// SPDX-License-Identifier: MIT
/* The lead has every blob that it gives to main, also one that came to it only as an argument. */
#include "harness/nodes.h"

static void find(const char *mode)
{
	struct nodes all = { .argv = ARGV(test_prog("finds"), mode) };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks("found"), 2);
}

TEST(in_a_finish)
{
	find("finish");
}

TEST(in_a_best_solution)
{
	find("offer");
}
