// SPDX-License-Identifier: MIT
/* Every node runs main, and gets from each call what the lead got. */
#include "harness/nodes.h"

#define PART "step\nthe lead's part\nevery node\nstep\nthe end\n"

static void make_odd(void)
{
	setenv("ODD", "1", 1);
}

TEST(a_late_node_catches_up_without_running_a_task)
{
	struct nodes all = { .argv = ARGV(test_prog("turns")), .folders = NO_FOLDERS };

	nodes_add(&all, 1);
	WAIT_FOR(marks("step") == 50);
	nodes_add(&all, 2);
	flag_raise("go");
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks(xformat("value %ld", all.at[0]->pid * 1000L + 50)), 3);
	CHECK_EQ(marks("step"), 50);
}

TEST(and_can_then_lead_with_all_the_output)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "part"), .folders = NO_FOLDERS };

	flag_raise("go");
	flag_raise("part-ends");
	nodes_add(&all, 1);
	WAIT_FOR(test_count(prog_peek(all.at[0])->out, "step") == 2);
	nodes_add(&all, 1);
	WAIT_FOR(marks("waits") == 2);
	node_kill(all.at[0]);
	flag_raise("exit");
	CHECK_NODES_PRINT(&all, PART);
	CHECK_EQ(marks("effect"), 1);
	CHECK_EQ(marks("step"), 2);
}

TEST(only_the_lead_does_its_part)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "part") };

	flag_raise("part-ends");
	flag_raise("exit");
	nodes_add(&all, 3);
	flag_raise("go");
	CHECK_NODES_PRINT(&all, PART);
	CHECK_EQ(marks("effect"), 1);
	CHECK_EQ(marker("effect"), all.at[0]->pid);
}

TEST(a_part_that_the_lead_dies_in_is_done_by_the_next)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "part") };

	flag_raise("exit");
	nodes_add(&all, 3);
	flag_raise("go");
	CHECK_EQ(marker("part"), all.at[0]->pid);
	node_kill(all.at[0]);
	flag_raise("part-ends");
	CHECK_NODES_PRINT(&all, PART);
	CHECK_EQ(marks("effect"), 1);
	CHECK_EQ(marker("effect"), all.at[1]->pid);
}

TEST(a_lead_that_is_busy_in_main_is_not_dead)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "part") };

	flag_raise("exit");
	nodes_add(&all, 2);
	flag_raise("go");
	marker("part");
	await_time(now_ns() + 2 * NODE_LEASE_NS);
	flag_raise("part-ends");
	CHECK_NODES_PRINT(&all, PART);
	CHECK_EQ(nodes_stats(&all).lost, 0);
}

TEST(every_node_exits_with_the_leads_status)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "status") };

	nodes_add(&all, 3);
	flag_raise("go");
	CHECK_NODES_EXIT(&all, 3);
}

TEST(a_node_whose_main_asks_for_another_run_leaves)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "astray") };

	nodes_add(&all, 1);
	all.prepare = make_odd;
	CHECK_HAS(CHECK_EXIT(node_launch(&all), EX_DATAERR)->err, "main must be deterministic");
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "step\n");
}

TEST(a_node_whose_main_exits_early_does_not_end_the_job)
{
	struct nodes all = { .argv = ARGV(test_prog("turns"), "early") };

	nodes_add(&all, 1);
	all.prepare = make_odd;
	CHECK_HAS(CHECK_EXIT(node_launch(&all), 9)->err, "another turn");
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "step\nstep\n");
}

TEST(alone_a_program_leads)
{
	flag_raise("go");
	CHECK_EXIT(start_unnamed(1, test_prog("turns"), "status"), 3);
}

TEST(a_task_may_not_ask)
{
	CHECK_HAS(CHECK_EXIT(start_unnamed(1, test_prog("turns"), "task"), EX_SOFTWARE)->err,
		  "filch_is_lead is for main");
}

TEST(main_may_close_the_low_descriptors)
{
	struct nodes all = { .argv = ARGV(test_prog("tidy")) };

	nodes_add(&all, 2);
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "run 1\nrun 2\n");
	CHECK_EQ(nodes_stats(&all).lost, 0);
	test_remove(JOB);
	CHECK_PRINTS(start_job(2, test_prog("tidy")), "run 1\nrun 2\n");
	CHECK_EQ(marks("untouched"), 3);
}
