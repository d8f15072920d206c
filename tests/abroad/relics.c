// SPDX-License-Identifier: MIT
/* A stale handle that is never read does no harm on one node, and so must do none on two. */
#include "harness/nodes.h"

TEST(a_failure_is_heard_whatever_its_arguments)
{
	struct nodes all = { .argv = ARGV(test_prog("relics"), "fail") };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, EX_SOFTWARE);
	CHECK_HAS(all.at[0]->err, "no luck");
}

TEST(a_result_may_bring_one_back)
{
	struct nodes all = { .argv = ARGV(test_prog("relics"), "back") };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks("guest"), 1);
	CHECK_EQ(marks("size 5"), 2);
}

TEST(a_verdict_may_hold_one_in_a_blob)
{
	struct nodes all = { .argv = ARGV(test_prog("relics"), "nested") };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks("size 32"), 2);
}
