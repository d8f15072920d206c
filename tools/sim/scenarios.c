// SPDX-License-Identifier: MIT
#include <string.h>

#include "sim/clock.h"
#include "sim/sim.h"

#define BIT(fault) (1U << FAULT_##fault)
#define ALL_FAULTS ((1U << NR_FAULTS) - 1)

/* So that it takes about @ns on the nodes that it starts with. Returns the time of all runs. */
static uint64_t size_tree(struct plan *plan, uint64_t ns)
{
	double power = plan->nodes * plan->workers * (1 + plan->speeds) / 2;

	plan->tree.leaves = 1 + (uint64_t)(power * (double)ns / (double)plan->tree.leaf_ns);
	return ns * plan->runs;
}

static void draw_cluster(struct plan *plan)
{
	unsigned int nodes = 2 + chance(11);

	plan->nodes = plan->nodes ? plan->nodes : nodes;
	plan->workers = 1 + chance(3);
	plan->runs = chance(2) ? 1 : 2 + chance(2);
	plan->speeds = chance(2) ? 1 : 3;
	plan->tree.irregular = chance(3);
	plan->tree.leaf_ns = chance_between(2 * MSEC, 100 * MSEC);
	plan->latency_ns = chance_between(20 * USEC, 2 * MSEC);
	plan->lease_ns = chance_between(100 * MSEC, SEC);
	plan->orphans = chance(2) ? ORPHANS_INHERIT : ORPHANS_SALVAGE;
	plan->silent_percent = 50 * chance(3);
}

/* The faults last a little longer than the job would, so that some fall on its end. */
static void small(struct plan *plan)
{
	uint64_t ns;

	draw_cluster(plan);
	ns = size_tree(plan, plan->tree.leaf_ns * chance_between(2, 60));
	plan->nr_faults = 1 + chance(6);
	plan->fault_gap_ns = (ns + ns / 2 + 30 * MSEC) / plan->nr_faults;
	plan->lingers = !chance(6);
}

static void bounded(struct plan *plan)
{
	uint64_t ns;

	draw_cluster(plan);
	ns = size_tree(plan, plan->tree.leaf_ns * chance_between(50, 400));
	plan->orphans = ORPHANS_INHERIT;
	plan->nr_faults = plan->faults ? 1 : 0;
	plan->fault_gap_ns = ns;
	plan->bounded = true;
}

/* The same work for each node, however many there are. */
static void large(struct plan *plan, uint64_t ns)
{
	plan->nodes = plan->nodes ? plan->nodes : 1000;
	plan->workers = plan->runs = 1;
	plan->speeds = 2;
	plan->tree = (struct tree){ .leaf_ns = 50 * MSEC, .irregular = true };
	plan->latency_ns = 100 * USEC;
	plan->lease_ns = 5 * SEC;
	size_tree(plan, ns);
}

static void scale(struct plan *plan)
{
	large(plan, 3 * SEC);
	plan->bounded = true;
}

static void churn(struct plan *plan)
{
	large(plan, 60 * SEC);
	plan->nr_faults = 3600;
	plan->fault_gap_ns = SEC;
}

const struct scenario scenarios[] = {
	{ "kill", small, BIT(KILL) },
	{ "broker", small, BIT(BROKER) },
	{ "pair", small, BIT(PAIR) },
	{ "twice", small, BIT(TWICE) },
	{ "survivor", small, BIT(ALL_BUT_ONE) | BIT(JOIN) },
	{ "worker", small, BIT(WORKER) },
	{ "join", small, BIT(JOIN) | BIT(CHURN) },
	{ "leave", small, BIT(LEAVE) | BIT(JOIN) },
	{ "freeze", small, BIT(FREEZE) },
	{ "reset", small, BIT(RESET) },
	{ "split", small, BIT(SPLIT) },
	{ "one-way", small, BIT(ONE_WAY) },
	{ "mixed", small, ALL_FAULTS },
	{ "calm", bounded, 0 },
	{ "loss", bounded, BIT(KILL) },
	{ "scale", scale, 0 },
	{ "churn", churn, BIT(CHURN) },
	{ 0 },
};

const struct scenario *scenario_named(const char *name)
{
	for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
		if (!strcmp(scenario->name, name))
			return scenario;
	return NULL;
}

struct plan scenario_plan(const struct scenario *scenario, uint64_t seed, unsigned int nodes)
{
	struct plan plan = { .seed = seed, .nodes = nodes, .faults = scenario->faults };

	chance_seed(seed);
	scenario->draw(&plan);
	return plan;
}
