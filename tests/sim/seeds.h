/* SPDX-License-Identifier: MIT */
#ifndef TESTS_SIM_SEEDS_H
#define TESTS_SIM_SEEDS_H

#include <inttypes.h>

#include "harness.h"
#include "sim/sim.h"

/* @nodes is 0 for the scenario's own number. */
static inline struct outcome simulate(const char *name, uint64_t seed, unsigned int nodes)
{
	struct plan plan = scenario_plan(scenario_named(name), seed, nodes);
	struct outcome outcome;

	if (!sim_try(&plan, &outcome))
		FAIL("to replay it: %s --trace --nodes %u %s %" PRIu64, built("tools/sim/sim"),
		     plan.nodes, name, seed);
	return outcome;
}

/* Returns sums, by which a test can tell that its faults took effect. */
static inline struct outcome try_seeds(const char *name, uint64_t seeds)
{
	struct outcome sum = { 0 };

	for (uint64_t seed = 1; seed <= seeds; seed++) {
		struct outcome one = simulate(name, seed, 0);

		sum.killed += one.killed;
		sum.breaks += one.breaks;
		sum.computed += one.computed;
		sum.tree.work += one.tree.work;
		counts_add(&sum.counts, &one.counts);
	}
	return sum;
}

#endif
