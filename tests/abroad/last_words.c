// SPDX-License-Identifier: MIT
/* A run that fails shows what it would on one node. */
#include "harness/nodes.h"

#define WORDS "root begins\nlast words\n"

TEST(on_one_node)
{
	CHECK_HAS(CHECK_EXIT(start_unnamed(2, test_prog("last_words")), EX_SOFTWARE)->out, WORDS);
}

TEST(on_two)
{
	struct nodes all = { .argv = ARGV(test_prog("last_words")) };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, EX_SOFTWARE);
	CHECK_HAS(all.at[0]->out, WORDS);
}
