// SPDX-License-Identifier: MIT
/* Nodes and workers come and go at whatever moment, while all steal from each other. */
#include "busy.h"
#include "harness/trees.h"

static void check_reuse(const char *const options[])
{
	struct nodes all = { .argv = HALVES, .options = options, .workers = 2 };
	struct leaf_runs before;

	busy_add(&all, 4);
	before = safe_leaves();
	node_kill(all.at[1]);
	busy_add(&all, 1);
	settle();
	node_kill(all.at[0]);
	await_marks(30);
	busy_finish(&all);
	CHECK_EQ(leaves_redone(&before), 0);
	check_replay(&all);
}

TEST(no_finished_leaf_runs_again_under_inherit)
{
	check_reuse(INHERIT);
}

TEST(no_finished_leaf_runs_again_under_salvage)
{
	check_reuse(SALVAGE);
}

TEST(a_second_death_at_each_moment_of_the_recovery)
{
	struct nodes all = { .argv = HALVES };

	flag_raise(SLOW);
	nodes_add(&all, 2);
	for (size_t round = 0; round < 6; round++) {
		nodes_add(&all, 2);
		await_marks(8);
		CHECK(!kill(-all.at[2 * round + round % 2]->pid, SIGKILL));
		usleep(100 << round);
		node_kill(all.at[2 * round + !(round % 2)]);
		CHECK_EXIT(all.at[2 * round + round % 2], 128 + SIGKILL);
	}
	busy_finish(&all);
}

TEST(sixty_workers_are_killed)
{
	struct nodes all = { .argv = ARGV(test_prog("tree"), "tasks", "2"), .workers = 2 };
	long failures = 0;

	flag_raise(SLOW);
	nodes_add(&all, 3);
	for (int kills = 0; kills < 60; kills++) {
		pid_t worker = tree_busy_worker();

		CHECK(!kill(worker, SIGKILL));
		WAIT_FOR(!pid_alive(worker));
	}
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&all, prog_run(test_prog("tree"), "serial", "2")->out);
	for (size_t i = 0; i < all.count; i++)
		failures += stats_of(all.at[i]).failures;
	CHECK_EQ(failures, 60);
	CHECK_EQ(nodes_stats(&all).lost, 0);
}

TEST(store_agents_are_killed_and_then_all_nodes)
{
	struct nodes all = { .argv = HALVES };
	struct leaf_runs before;

	busy_add(&all, 3);
	for (size_t i = 0; i < all.count; i++)
		CHECK(!kill(node_pid(all.at[i], "filch-agent"), SIGKILL));
	await_marks(60);
	before = leaf_runs();
	await_commit();
	CHECK_EQ(nodes_said(&all, SAID_LOST), 0);
	nodes_killv(all.at);
	busy_add(&all, 2);
	busy_finish(&all);
	CHECK_EQ(leaves_redone(&before), 0);
}

/* The kills must all come before the end, even with a fast core for each node. */
TEST_LIMIT(uts_t3l_on_four_nodes_that_are_killed_and_added, 300)
{
	static const size_t victims[] = { 2, 0, 4, 1, 6, 3 };
	struct nodes all = { .argv = ARGV(built("examples/uts"), "T3L") };

	nodes_add(&all, 4);
	for (size_t i = 0; i < ARRAY_SIZE(victims); i++) {
		await_time(now_ns() + 200 * MSEC);
		node_kill(all.at[victims[i]]);
		nodes_add(&all, 1);
	}
	WAIT_WITHIN(240 * SEC, !pid_alive(all.at[all.count - 1]->pid));
	CHECK_NODES_PRINT(&all, "nodes 111345631, leaves 89076904, depth 17844\n");
	CHECK_GE(nodes_stats(&all).borrowed, 4);
}
