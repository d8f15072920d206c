// SPDX-License-Identifier: MIT
#include "examples/tsp.h"

static struct map map;
static struct tour shortest;

static void explore(struct branch branch)
{
	struct one_tree tree;
	enum verdict verdict = branch_judge(&map, &branch, tour_length(&map, &shortest), &tree);
	struct edge edge;

	if (verdict == SOLVED)
		shortest = tree_tour(&map, &tree);
	if (verdict != OPEN)
		return;
	edge = branch_choose(&map, &branch, &tree);
	explore(branch_with(&map, branch, edge));
	explore(branch_without(branch, edge));
}

int main(int argc, char **argv)
{
	map_argument(&map, argc, argv);
	shortest = tour_guess(&map);
	explore((struct branch){ 0 });
	tour_print(&map, &shortest);
}
