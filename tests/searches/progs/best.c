// SPDX-License-Identifier: MIT
/* A search among LEAVES candidates, of which an early one is the cheapest. */
#include <filch.h>
#include <math.h>

#include "harness/marks.h"

#define LEAVES 24
#define CHEAPEST 5

struct pick {
	char label[24];
	int leaf;
};

FILCH_MINIMUM(cheapest, struct pick);
FILCH_MAXIMUM(largest, long);

static double cost_of(int leaf)
{
	return 100 + abs(leaf - CHEAPEST);
}

FILCH_TASK(void, candidate, (int, leaf))
{
	struct pick pick = { .leaf = leaf };
	double before = filch_best(cheapest);

	mark("leaf %d", leaf);
	usleep(20000);
	expect(filch_best(cheapest) <= before);
	if (cost_of(leaf) >= filch_best(cheapest))
		return;
	snprintf(pick.label, sizeof(pick.label), "solution %d;", leaf);
	filch_offer(cheapest, cost_of(leaf), &pick);
	expect(filch_best(cheapest) <= cost_of(leaf));
	if (leaf == CHEAPEST && flag_is_up("fragile"))
		die_once("died");
}

FILCH_TASK(void, search, (int, from), (int, to))
{
	FILCH_FUTURE(candidate) futures[LEAVES];

	mark("began with %g", filch_best(cheapest));
	for (int i = from; i < to; i++)
		futures[i] = filch_spawn(candidate, i);
	for (int i = from; i < to; i++)
		filch_join(candidate, futures[i]);
	mark("searched");
	while (flag_is_up(SLOW))
		usleep(1000);
}

static void show(void)
{
	struct pick pick;

	if (filch_solution(cheapest, &pick))
		printf("%g by %d\n", filch_best(cheapest), pick.leaf);
	else
		printf("%g by none\n", filch_best(cheapest));
}

/* Tiny tasks on all workers, whose offers nearly all improve. */
FILCH_TASK(void, race, (long, from), (long, step))
{
	if (step < 8) {
		FILCH_FUTURE(race) other = filch_spawn(race, from + step, 2 * step);
		filch_call(race, from, 2 * step);
		filch_join(race, other);
		return;
	}
	for (long i = from; i < 400000; i += step) {
		double before = filch_best(largest);
		long solution = 3 * i;

		expect(!filch_offer(largest, (double)i, &solution) || (double)i > before);
		expect(filch_best(largest) >= before && filch_best(largest) >= (double)i);
	}
}

static void several_runs(void)
{
	show();
	filch_run(search, 3, 7);
	show();
	filch_run(search, 10, 12);
	show();
	filch_forget(cheapest);
	show();
	filch_run(search, 10, 12);
	show();
	expect(filch_offer(cheapest, 50, &(struct pick){ .leaf = -1 }));
	expect(!filch_offer(cheapest, 50, &(struct pick){ .leaf = -2 }));
	expect(!filch_offer(cheapest, NAN, &(struct pick){ .leaf = -3 }));
	filch_run(search, 3, 7);
	show();
}

FILCH_TASK(void, ask_too_soon)
{
	struct pick pick;

	filch_solution(cheapest, &pick);
}

int main(int argc, char **argv)
{
	long solution;

	if (mode_is("runs")) {
		several_runs();
	} else if (mode_is("race")) {
		filch_run(race, 0, 1);
		expect(filch_solution(largest, &solution));
		printf("%g by %ld\n", filch_best(largest), solution);
	} else if (mode_is("too-soon")) {
		filch_run(ask_too_soon);
	} else {
		filch_run(search, 0, LEAVES);
		show();
	}
}
