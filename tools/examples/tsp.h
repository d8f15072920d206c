/* SPDX-License-Identifier: MIT */
/*
 * Branch and bound on the bound of Held and Karp. A 1-tree is a spanning tree of all cities but
 * city 0, and two edges from that. A tour is a 1-tree, so none is shorter than the least 1-tree.
 * A toll at a city adds the same to every tour, but steers that tree towards being one.
 */
#ifndef EXAMPLES_TSP_H
#define EXAMPLES_TSP_H

#include <sysexits.h>

#include "tour.h"

/* The tolls start from nothing at the root, and from the parent's elsewhere. */
#define ROOT_ROUNDS 1000
#define ROUNDS 30
/* Sums of doubles are a little off, and a bound must never be too high. */
#define BOUND_SLACK 1e-3

/* The tours that have all forced edges and no banned one. Bit b of [a] is the edge from a to b. */
struct branch {
	unsigned __int128 forced[CITIES_MAX], banned[CITIES_MAX];
	double toll[CITIES_MAX];
	int depth;
};

struct one_tree {
	struct edge {
		int a, b;
	} edge[CITIES_MAX];
	int degree[CITIES_MAX];
	double bound;
};

enum verdict {
	HOPELESS, /* no tour of the branch is shorter than the best so far */
	SOLVED,	  /* the tree is the branch's shortest tour */
	OPEN
};

static inline void map_argument(struct map *map, int argc, char **argv)
{
	if (argc != 2)
		errx(EX_USAGE, "usage: %s FILE, in the format of TSPLIB", argv[0]);
	map_read(map, argv[1]);
}

static inline bool edge_in(const unsigned __int128 *set, int a, int b)
{
	return set[a] >> b & 1;
}

static inline void edge_add(unsigned __int128 *set, int a, int b)
{
	set[a] |= (unsigned __int128)1 << b;
	set[b] |= (unsigned __int128)1 << a;
}

static inline double edge_cost(const struct map *map, const struct branch *branch, int a, int b)
{
	if (edge_in(branch->banned, a, b))
		return INFINITY;
	if (edge_in(branch->forced, a, b))
		return -INFINITY;
	return map->distance[a][b] + branch->toll[a] + branch->toll[b];
}

/* Prim's algorithm, for the edges from 2 on. */
static inline void tree_span(const struct map *map, const struct branch *branch, struct edge *edge)
{
	double cost[CITIES_MAX] = { 0 };

	/* Until its turn, edge i is the cheapest so far from the tree to its city b. */
	for (int i = 2; i < map->cities; i++) {
		edge[i] = (struct edge){ 1, i };
		cost[i] = INFINITY;
	}
	for (int done = 2, newest = 1; done < map->cities; newest = edge[done++].b) {
		struct edge chosen;
		int least = done;

		for (int i = done; i < map->cities; i++) {
			double through = edge_cost(map, branch, newest, edge[i].b);

			if (through < cost[i]) {
				cost[i] = through;
				edge[i].a = newest;
			}
			if (cost[i] < cost[least])
				least = i;
		}
		chosen = edge[least];
		edge[least] = edge[done];
		cost[least] = cost[done];
		edge[done] = chosen;
	}
}

/* The cheapest edge from city 0 to another than @taken. */
static inline struct edge tree_spoke(const struct map *map, const struct branch *branch, int taken)
{
	int best = taken == 1 ? 2 : 1;

	for (int b = best + 1; b < map->cities; b++)
		if (b != taken && edge_cost(map, branch, 0, b) < edge_cost(map, branch, 0, best))
			best = b;
	return (struct edge){ 0, best };
}

static inline struct one_tree tree_least(const struct map *map, const struct branch *branch)
{
	struct one_tree tree = { 0 };

	tree.edge[0] = tree_spoke(map, branch, 0);
	tree.edge[1] = tree_spoke(map, branch, tree.edge[0].b);
	tree_span(map, branch, tree.edge);
	for (int i = 0; i < map->cities; i++) {
		int a = tree.edge[i].a, b = tree.edge[i].b;

		tree.bound +=
			edge_in(branch->banned, a, b) ? (double)INFINITY : map->distance[a][b];
		tree.degree[a]++;
		tree.degree[b]++;
	}
	for (int city = 0; city < map->cities; city++)
		tree.bound += branch->toll[city] * (tree.degree[city] - 2);
	return tree;
}

/* Adjust the tolls until the branch is decided, or the rounds are over. @best is a tour's length.
 */
static inline enum verdict branch_judge(const struct map *map, struct branch *branch, double best,
					struct one_tree *tree)
{
	int rounds = branch->depth ? ROUNDS : ROOT_ROUNDS;

	for (int round = 0; round < rounds; round++) {
		double pace = 2 * pow(0.03, (double)round / rounds);
		int unrest = 0;

		*tree = tree_least(map, branch);
		/* Lengths are whole numbers. */
		if (ceil(tree->bound - BOUND_SLACK) >= best)
			return HOPELESS;
		for (int city = 0; city < map->cities; city++)
			unrest += (tree->degree[city] - 2) * (tree->degree[city] - 2);
		if (!unrest)
			return SOLVED;
		for (int city = 0; city < map->cities; city++)
			branch->toll[city] +=
				pace * (best - tree->bound) / unrest * (tree->degree[city] - 2);
	}
	return OPEN;
}

/* For a SOLVED branch. */
static inline struct tour tree_tour(const struct map *map, const struct one_tree *tree)
{
	int neighbours[CITIES_MAX] = { 0 }; /* the sum of the two */
	struct tour tour = { { 0, tree->edge[0].b } };

	for (int i = 0; i < map->cities; i++) {
		neighbours[tree->edge[i].a] += tree->edge[i].b;
		neighbours[tree->edge[i].b] += tree->edge[i].a;
	}
	for (int i = 2; i < map->cities; i++)
		tour.city[i] = neighbours[tour.city[i - 1]] - tour.city[i - 2];
	return tour;
}

/* For an OPEN branch: the longest undecided edge at a city that has too many. */
static inline struct edge branch_choose(const struct map *map, const struct branch *branch,
					const struct one_tree *tree)
{
	struct edge choice = { 0 };
	int longest = -1;

	for (int i = 0; i < map->cities; i++) {
		int a = tree->edge[i].a, b = tree->edge[i].b;

		if ((tree->degree[a] > 2 || tree->degree[b] > 2) &&
		    !edge_in(branch->forced, a, b) && map->distance[a][b] > longest) {
			longest = map->distance[a][b];
			choice = tree->edge[i];
		}
	}
	return choice;
}

static inline struct branch branch_without(struct branch branch, struct edge edge)
{
	edge_add(branch.banned, edge.a, edge.b);
	branch.depth++;
	return branch;
}

/* A city with two forced edges can have no other. */
static inline void branch_close(const struct map *map, struct branch *branch, int city)
{
	unsigned __int128 forced = branch->forced[city];

	if (!(forced & (forced - 1)))
		return;
	for (int other = 0; other < map->cities; other++)
		if (!edge_in(branch->forced, city, other))
			edge_add(branch->banned, city, other);
}

static inline struct branch branch_with(const struct map *map, struct branch branch,
					struct edge edge)
{
	edge_add(branch.forced, edge.a, edge.b);
	branch_close(map, &branch, edge.a);
	branch_close(map, &branch, edge.b);
	branch.depth++;
	return branch;
}

#endif
