// SPDX-License-Identifier: MIT
/*
 * Each seed draws a cluster, a tree, a policy for orphans and the faults. The simulator checks the
 * answers, that all nodes end, and that nothing leaks.
 */
#include "seeds.h"

#define SEEDS 150

static void check_deaths(const char *scenario)
{
	struct outcome sum = try_seeds(scenario, SEEDS);

	CHECK_GE(sum.killed, SEEDS);
	CHECK(sum.counts.twins && sum.counts.inherited && sum.counts.salvaged);
}

static void check_fences(const char *scenario)
{
	CHECK_GE(try_seeds(scenario, SEEDS).counts.fences, SEEDS / 4);
}

TEST(any_node_is_killed)
{
	check_deaths("kill");
}

TEST(the_broker_is_killed)
{
	check_deaths("broker");
}

TEST(a_node_and_its_heir_are_killed)
{
	check_deaths("pair");
}

TEST(a_second_node_is_killed_during_recovery)
{
	check_deaths("twice");
}

TEST(all_nodes_but_one_are_killed)
{
	CHECK_GE(try_seeds("survivor", SEEDS).killed, SEEDS);
}

TEST(workers_are_killed)
{
	struct outcome sum = try_seeds("worker", SEEDS);

	CHECK(sum.computed > sum.tree.work);
	CHECK_EQ(sum.counts.fences, 0);
}

TEST(nodes_join_at_any_time)
{
	check_deaths("join");
}

TEST(nodes_leave)
{
	struct outcome sum = try_seeds("leave", SEEDS);

	CHECK(sum.counts.twins);
	CHECK_EQ(sum.counts.fences, 0);
}

TEST(nodes_freeze)
{
	check_fences("freeze");
}

TEST(links_are_reset)
{
	CHECK_GE(try_seeds("reset", SEEDS).breaks, SEEDS);
}

TEST(a_partition_heals)
{
	check_fences("split");
}

TEST(a_one_way_partition_heals)
{
	check_fences("one-way");
}

TEST(all_faults_together)
{
	CHECK_GE(try_seeds("mixed", 4 * SEEDS).killed, SEEDS);
}
