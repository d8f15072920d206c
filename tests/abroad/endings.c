// SPDX-License-Identifier: MIT
/* Failures, filch_finish() and best values, from a task that is not on the lead. */
#include "harness/nodes.h"

static struct nodes *two(const char *mode, const char *option)
{
	static struct nodes all;

	all.argv = xmemdup(ARGV(test_prog("endings"), mode), 3 * sizeof(char *));
	all.options = xmemdup(ARGV(option), 2 * sizeof(char *));
	nodes_add(&all, 2);
	return &all;
}

TEST(a_failure_ends_every_node)
{
	struct nodes *all = two("fail", NULL);

	CHECK_NODES_EXIT(all, EX_SOFTWARE);
	CHECK_HAS(all->at[0]->err, "task guest(how=0) failed: no luck");
	CHECK_LACKS(all->at[0]->out, "after");
	CHECK_HAS(CHECK_EXIT(prog_start(built("bin/filch"), "replay", JOB), EX_SOFTWARE)->err,
		  "no luck");
}

TEST(so_does_a_task_that_keeps_crashing)
{
	struct nodes *all = two("crash", NULL);

	CHECK_NODES_EXIT(all, EX_SOFTWARE);
	CHECK_HAS(all->at[0]->err, "task guest(how=1) crashed 3 times");
}

TEST(keep_going_finishes_the_rest_everywhere)
{
	struct nodes *all = two("others", "--keep-going");

	CHECK_NODES_EXIT(all, EX_SOFTWARE);
	CHECK_HAS(all->at[0]->err, "1 task failed");
	CHECK_EQ(marks("bystander"), 20);
}

TEST(main_goes_on_after_a_failure_on_every_node)
{
	struct nodes *all = two("try", NULL);

	CHECK_NODES_EXIT(all, 0);
	CHECK_EQ(marks("status 70"), 2);
	CHECK_HAS(all->at[0]->out, "then 5\n");
}

TEST(finish_gives_every_node_the_result)
{
	struct nodes *all = two("finish", NULL);

	CHECK_NODES_EXIT(all, 0);
	CHECK_EQ(marks("found 42"), 2);
}

TEST(a_best_value_reaches_running_tasks_and_every_main)
{
	struct nodes *all = two("offer", NULL);

	CHECK_NODES_PRINT(all, "before\nafter\n");
	CHECK_EQ(marks("best 7 77"), 2);
}
