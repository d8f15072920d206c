// SPDX-License-Identifier: MIT
/* Time here is simulated, so these figures do not depend on the machine. */
#include <stdio.h>

#include "seeds.h"

#define SEEDS 60

TEST(time_and_steals_are_bounded_and_nothing_runs_twice)
{
	struct outcome sum = try_seeds("calm", SEEDS);

	CHECK_EQ(sum.computed, sum.tree.work);
	CHECK_EQ(sum.counts.twins + sum.counts.deaths + sum.counts.relayed, 0);
}

TEST(a_death_costs_what_the_node_was_running)
{
	CHECK_GE(try_seeds("loss", SEEDS).killed, SEEDS / 2);
}

/* With the same work for each node, the span grows as log(nodes), and the steals with it. */
TEST_LIMIT(messages_a_node_stay_flat, 180)
{
	double least = 0;

	for (unsigned int nodes = 10; nodes <= 1000; nodes *= 10) {
		struct outcome outcome = simulate("scale", 1, nodes);
		double a_level = messages_a_node(&outcome) / (double)outcome.tree.levels;

		printf("%u nodes: %.0f messages a node, at most %" PRIu64 ", the broker %" PRIu64
		       "\n",
		       nodes, messages_a_node(&outcome), outcome.most_messages,
		       outcome.broker_messages);
		least = least ? least : a_level;
		CHECK(a_level <= 1.5 * least);
		CHECK_LE(outcome.most_messages, 3 * messages_a_node(&outcome));
		CHECK_LE(outcome.broker_messages, outcome.most_messages + 20 * nodes);
	}
}
