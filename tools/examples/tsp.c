// SPDX-License-Identifier: MIT
/* tsp FILE: the shortest round trip, by tasks that prune with the best tour that any has found. */
#include <filch.h>

#include "tsp.h"

static struct map map;

FILCH_MINIMUM(shortest, struct tour);

static void offer(struct tour tour)
{
	filch_offer(shortest, tour_length(&map, &tour), &tour);
}

FILCH_TASK(void, explore, (struct branch, branch))
{
	struct one_tree tree;
	enum verdict verdict = branch_judge(&map, &branch, filch_best(shortest), &tree);

	if (verdict == SOLVED)
		offer(tree_tour(&map, &tree));
	if (verdict != OPEN)
		return;

	struct edge edge = branch_choose(&map, &branch, &tree);
	FILCH_FUTURE(explore) without = filch_spawn(explore, branch_without(branch, edge));

	filch_call(explore, branch_with(&map, branch, edge));
	filch_join(explore, without);
}

FILCH_TASK(void, search)
{
	offer(tour_guess(&map));
	filch_call(explore, (struct branch){ 0 });
}

int main(int argc, char **argv)
{
	struct tour tour;

	map_argument(&map, argc, argv);
	filch_run(search);
	filch_solution(shortest, &tour);
	tour_print(&map, &tour);
}
