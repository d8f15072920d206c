// SPDX-License-Identifier: MIT
/* The simulator's command. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sim/sim.h"

static struct {
	uint64_t seed, count, nodes;
	const char *orphans;
	bool silent, trace, quiet;
} asked = { .seed = 1, .count = 1 };

static _Noreturn void usage(void)
{
	fputs("usage: sim [--count N] [--nodes N] [--orphans inherit|salvage] [--silent] [--trace]\n"
	      "           [--quiet] SCENARIO [SEED]\nscenarios:",
	      stderr);
	for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
		fprintf(stderr, " %s", scenario->name);
	fputc('\n', stderr);
	exit(EX_USAGE);
}

static uint64_t number(const char *text, uint64_t least, uint64_t most)
{
	uint64_t value;

	errno = 0;
	value = strtoull(text, NULL, 10);
	if (*text && !text[strspn(text, DIGITS)] && !errno && value >= least && value <= most)
		return value;
	fprintf(stderr, "sim: '%s' is not a number from %" PRIu64 " to %" PRIu64 "\n", text, least,
		most);
	exit(EX_USAGE);
}

static const struct scenario *read_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{ "count", required_argument, NULL, 'c' },
		{ "nodes", required_argument, NULL, 'n' },
		{ "orphans", required_argument, NULL, 'o' },
		{ "silent", no_argument, NULL, 's' },
		{ "trace", no_argument, NULL, 't' },
		{ "quiet", no_argument, NULL, 'q' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) >= 0;) {
		if (option == 'c')
			asked.count = number(optarg, 1, UINT32_MAX);
		else if (option == 'n')
			asked.nodes = number(optarg, 1, MEMBERS_MAX);
		else if (option == 'o' &&
			 (!strcmp(optarg, "inherit") || !strcmp(optarg, "salvage")))
			asked.orphans = optarg;
		else if (option == 'o' || option == '?')
			usage();
		asked.silent |= option == 's';
		asked.trace |= option == 't';
		asked.quiet |= option == 'q';
	}
	if (optind == argc || optind + 2 < argc || !scenario_named(argv[optind]))
		usage();
	if (argv[optind + 1])
		asked.seed = number(argv[optind + 1], 0, UINT64_MAX);
	return scenario_named(argv[optind]);
}

static void describe(const struct plan *plan, const struct outcome *outcome)
{
	const struct cluster_counts *counts = &outcome->counts;

	printf("seed %" PRIu64 ": %u nodes of %u workers, %s; T1 %.3f s, Tinf %.3f s in %" PRIu64
	       " tasks, leaves of %.1f ms\n",
	       plan->seed, plan->nodes, plan->workers,
	       plan->orphans == ORPHANS_SALVAGE ? "salvage" : "inherit",
	       (double)outcome->tree.work / SEC, (double)outcome->tree.span / SEC,
	       outcome->tree.levels, (double)plan->tree.leaf_ns / MSEC);
	printf("  took %.3f s, efficiency %.1f%%; %" PRIu64 " killed, %.3f s of work done twice\n",
	       (double)outcome->took / SEC, 100 * efficiency(outcome), outcome->killed,
	       (double)(outcome->computed - outcome->tree.work) / SEC);
	printf("  %" PRIu64 " steals, at most %" PRIu64 " by one node; %" PRIu64 " twins, %" PRIu64
	       " inherited, %" PRIu64 " stopped, %" PRIu64 " relayed, %" PRIu64 " fences\n",
	       counts->borrowed, outcome->most_steals, counts->twins, counts->inherited,
	       counts->salvaged, counts->relayed, counts->fences);
	printf("  messages: %.0f a node, at most %" PRIu64 ", the broker %" PRIu64
	       "; the largest table %" PRIu64 " bytes\n",
	       messages_a_node(outcome), outcome->most_messages, outcome->broker_messages,
	       outcome->most_table_bytes);
}

int main(int argc, char **argv)
{
	const struct scenario *scenario = read_arguments(argc, argv);
	int status = 0;

	for (uint64_t i = 0; i < asked.count; i++) {
		struct plan plan = scenario_plan(scenario, asked.seed + i, asked.nodes);
		struct outcome outcome;

		if (asked.orphans)
			plan.orphans = *asked.orphans == 's' ? ORPHANS_SALVAGE : ORPHANS_INHERIT;
		if (asked.silent)
			plan.silent_percent = 100;
		plan.traced = asked.trace;
		if (!sim_try(&plan, &outcome)) {
			fprintf(stderr, "sim: %s failed with seed %" PRIu64 "\n", scenario->name,
				plan.seed);
			status = 1;
		} else if (!asked.quiet) {
			describe(&plan, &outcome);
		}
	}
	return status;
}
