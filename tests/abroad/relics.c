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
