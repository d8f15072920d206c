// SPDX-License-Identifier: MIT
/* The count, the primary and the shadows, in cases worked out on paper. */
#include <math.h>

#include "stores.h"

static unsigned int needed(double p, double wanted)
{
	start_over(12, p);
	choose(wanted);
	CHECK(placement.reached);
	CHECK(placement.reliability >= wanted);
	return placement.count;
}

static const char *shortfall(double wanted)
{
	CHECK(!placement.reached);
	return placement_shortfall(&placement, wanted, stores, count);
}

TEST(the_papers_examples)
{
	CHECK_EQ(needed(0.5, 0.93), 4);
	CHECK(placement.reliability == 0.9375);
	CHECK_EQ(needed(0.8, 0.999), 5);
	CHECK(placement.reliability == 0.99968);
	CHECK_EQ(needed(0.75, 0.99), 4);
	CHECK(placement.reliability == 0.99609375);
}

TEST(boundaries_are_exact)
{
	CHECK_EQ(needed(0.9, 0.99), 2);
	CHECK_EQ(needed(0.9, 0.990000001), 3);
	CHECK_EQ(needed(0.9999, 0.999999999999), 3);
	CHECK_EQ(needed(0.999999, 0.999999999999), 2);
	CHECK_EQ(needed(1, 0.999999999999), 1);
	for (int percent = 1; percent < 100; percent++) {
		double lost = 1, all = 1;

		/* Whole numbers, so that the division gives what a user's digits would. */
		for (unsigned int k = 1; k <= 5; k++) {
			lost *= 100 - percent;
			all *= 100;
			CHECK_EQ(needed(percent / 100.0, (all - lost) / all), k);
			CHECK_EQ(needed(percent / 100.0, (10 * (all - lost) + 1) / (10 * all)),
				 k + 1);
		}
	}
}

TEST(of_equals_the_first_wins)
{
	start_over(5, 0.99);
	CHECK_STR(choose(0.9999), "0 1");
	for (size_t i = 0; i < count; i++)
		CHECK(stores[i].quality == 1 && stores[i].closeness == 1);
	CHECK_EQ(stores[0].reason, PLACED_BEST);
	CHECK_EQ(stores[1].reason, PLACED_NEEDED);
	CHECK_EQ(stores[2].reason, UNPLACED_SPARE);
}

TEST(quality_is_a_third_each_of_safe_cheap_and_idle)
{
	start_over(0, 0);
	*add(0.9) = (struct candidate){ .p = 0.9, .cost = 5, .load = 0, .domain = 1, .up = true };
	*add(0.9) = (struct candidate){ .p = 0.8, .cost = 2, .load = 250, .domain = 2, .up = true };
	*add(0.9) =
		(struct candidate){ .p = 0.5, .cost = 1, .load = 1000, .domain = 3, .up = true };
	/* One that is down does not stretch the scales. */
	*add(0.9) = (struct candidate){ .p = 1, .cost = 900, .load = 1e6, .domain = 4 };
	CHECK_STR(choose(0.98), "1 0");
	CHECK(fabs(stores[0].quality - 2.0 / 3) < 1e-9);
	CHECK(fabs(stores[1].quality - 0.75) < 1e-9);
	CHECK(fabs(stores[2].quality - 1.0 / 3) < 1e-9);
	CHECK_EQ(stores[3].reason, UNPLACED_DOWN);
}

TEST(closeness_picks_shadows_but_not_the_primary)
{
	start_over(4, 0.99);
	stores[3].cost = 0.9;
	stores[3].latency_ns = stores[0].latency_ns = 20 * MSEC;
	stores[2].cost = 2;
	CHECK_STR(choose(0.9999), "3 1");
}

TEST(noise_and_ignorance_decide_nothing)
{
	start_over(3, 0.99);
	stores[0].load = 30;
	stores[0].latency_ns = 400 * USEC;
	stores[1].load = LOAD_UNKNOWN;
	stores[1].latency_ns = 0;
	CHECK_STR(choose(0.9999), "0 1");
	stores[0].load = 3000;
	CHECK_STR(choose(0.9999), "2 1");
}

TEST(a_domain_counts_once)
{
	start_over(3, 0.99);
	stores[1].domain = stores[0].domain;
	CHECK_STR(choose(0.999999), "0 2");
	CHECK_EQ(stores[1].reason, UNPLACED_DOMAIN);
	CHECK_HAS(shortfall(0.999999), "0.999999 cannot be reached: 2 replicas give 0.9999; ");
	CHECK_HAS(shortfall(0.999999), "domain=");
}

TEST(quality_gives_way_to_the_reliability)
{
	start_over(0, 0);
	add(0.5);
	add(0.999)->cost = 9;
	stores[1].load = 5000;
	stores[1].domain = stores[0].domain;
	CHECK_STR(choose(0.5), "0");
	CHECK_STR(choose(0.99), "1");
}

TEST(at_most_eight)
{
	start_over(20, 0.5);
	CHECK_STR(choose(0.999), "0 1 2 3 4 5 6 7");
	CHECK_EQ(stores[8].reason, UNPLACED_LIMIT);
	CHECK_HAS(shortfall(0.999), "higher p");
	add(0.9)->cost = 9;
	stores[20].load = 5000;
	CHECK_STR(choose(0.999), "0 1 2 3 4 5 6 20");
	CHECK(placement.reached);
}

TEST(no_store_is_up)
{
	start_over(0, 0);
	CHECK_STR(choose(1e-17), "");
	CHECK(!placement.reached);
	add(0.99)->up = false;
	CHECK_STR(choose(0.9), "");
	CHECK_HAS(shortfall(0.9), "0 replicas give 0; bring back");
}

static void two_nodes_of_two_disks(void)
{
	start_over(4, 0.99);
	stores[0].node = stores[1].node = 1;
	stores[2].node = stores[3].node = 2;
	stores[2].latency_ns = stores[3].latency_ns = 5 * MSEC;
}

TEST(local_disks_get_a_copy_on_another_node)
{
	two_nodes_of_two_disks();
	CHECK_STR(choose(0.9999), "0 2");
	CHECK_EQ(stores[1].reason, UNPLACED_NODE);
	add(0.99);
	CHECK_STR(choose(0.9999), "0 4");
}

TEST(a_second_disk_is_used_for_want_of_a_second_node)
{
	two_nodes_of_two_disks();
	choose(0.9999);
	obey();
	stores[2].up = stores[3].up = false;
	CHECK_STR(choose(0.9999), "0 1");
	CHECK_EQ(stores[1].reason, PLACED_EXTRA);
	CHECK(!placement.reached && placement.reliability == 0.99);
	obey();
	stores[3].up = true;
	CHECK_STR(choose(0.9999), "0 3");
}

TEST(one_command_line_names_the_same_domains_on_every_node)
{
	two_nodes_of_two_disks();
	stores[2].domain = stores[0].domain;
	count = 3;
	CHECK_STR(choose(0.9999), "1 2");
	CHECK(placement.reached);
	stores[1].up = false;
	CHECK_STR(choose(0.9999), "0 2");
	CHECK_EQ(stores[2].reason, PLACED_EXTRA);
}

TEST(a_shadow_with_the_data_becomes_primary)
{
	start_over(4, 0.9);
	choose(0.999);
	obey();
	stores[0].up = false;
	stores[1].holds = HOLDS_PART;
	stores[2].cost = 9;
	CHECK(placement_held(stores, count) == 0.9);
	CHECK_STR(choose(0.999), "2 1 3");
	CHECK_EQ(stores[2].reason, PLACED_PROMOTED);
	CHECK_EQ(stores[1].reason, PLACED_KEPT);
	CHECK_EQ(stores[3].reason, PLACED_NEEDED);
	obey();
	CHECK(placement_held(stores, count) == 0.999);
}

TEST(a_returner_is_refilled_only_if_needed)
{
	start_over(3, 0.99);
	stores[0].cost = 0;
	choose(0.9999);
	obey();
	stores[0].up = false;
	CHECK_STR(choose(0.9999), "1 2");
	obey();
	stores[0].up = true;
	for (int i = 0; i < 100; i++)
		CHECK_STR(choose(0.9999), "1 2");
	stores[1].up = false;
	CHECK_STR(choose(0.9999), "2 0");
}

TEST(a_shadow_that_stays_slow_is_moved_and_does_not_come_back)
{
	start_over(3, 0.99);
	choose(0.9999);
	obey();
	for (int i = 0; i < 20; i++) {
		stores[1].latency_ns = i % 3 < 2 ? SEC : 100 * USEC;
		CHECK_STR(choose(0.9999), "0 1");
	}
	CHECK_STR(choose(0.9999), "0 2");
	stores[1].holds = HOLDS_SURPLUS;
	stores[1].latency_ns = 100 * USEC;
	stores[2].holds = HOLDS_PART;
	CHECK_STR(choose(0.9999), "0 2");
	CHECK(placement_held(stores, count) == 0.9999);
}

TEST(a_swamped_primary_changes_places_with_its_shadow)
{
	start_over(2, 0.99);
	choose(0.9999);
	obey();
	stores[0].load = 20000;
	CHECK_STR(choose(0.9999), "0 1");
	CHECK_STR(choose(0.9999), "0 1");
	CHECK_STR(choose(0.9999), "1 0");
}

TEST(a_load_that_follows_the_replica_is_not_chased_for_ever)
{
	unsigned int moves = 0;

	start_over(2, 0.99);
	for (int round = 0; round < 10000; round++) {
		choose(0.99);
		moves += round && stores[placement.replica[0]].holds != HOLDS_PRIMARY;
		obey();
		for (size_t i = 0; i < count; i++)
			stores[i].load = stores[i].holds ? 5000 : 0;
	}
	CHECK_GE(moves, 1);
	CHECK_LE(moves, 12);
}
