/* SPDX-License-Identifier: MIT */
/* Round trips through all cities of a map, and a quick way to a short one. */
#ifndef EXAMPLES_TOUR_H
#define EXAMPLES_TOUR_H

#include "random.h"
#include "tsplib.h"

#define KICKS_A_CITY 10

struct tour {
	uint8_t city[CITIES_MAX];
};

/* The distance between two places in @tour. After the last comes the first. */
static inline long tour_leg(const struct map *map, const struct tour *tour, int from, int to)
{
	return map->distance[tour->city[from]][tour->city[to < map->cities ? to : 0]];
}

static inline long tour_length(const struct map *map, const struct tour *tour)
{
	long length = 0;

	for (int i = 0; i < map->cities; i++)
		length += tour_leg(map, tour, i, i + 1);
	return length;
}

static inline void tour_reverse(struct tour *tour, int first, int last)
{
	for (; first < last; first++, last--) {
		uint8_t city = tour->city[first];

		tour->city[first] = tour->city[last];
		tour->city[last] = city;
	}
}

/* 2-opt: reverse each stretch that is better walked backwards. Returns whether there was one. */
static inline bool tour_untangle(const struct map *map, struct tour *tour)
{
	bool better = false;

	for (int i = 0; i < map->cities; i++) {
		for (int j = i + 2; j < map->cities; j++) {
			if (tour_leg(map, tour, i, j) + tour_leg(map, tour, i + 1, j + 1) >=
			    tour_leg(map, tour, i, i + 1) + tour_leg(map, tour, j, j + 1))
				continue;
			tour_reverse(tour, i + 1, j);
			better = true;
		}
	}
	return better;
}

/* Untangle, and again after each of many kicks that swap two stretches at random. */
static inline struct tour tour_guess(const struct map *map)
{
	struct tour best = { 0 };
	int n = map->cities;

	for (int i = 0; i < n; i++)
		best.city[i] = i;
	for (int kick = 0; kick < KICKS_A_CITY * n; kick++) {
		int first = random_between(kick, 0, 0, n - 2);
		int middle = random_between(kick, 1, first, n - 2);
		int last = random_between(kick, 2, middle + 1, n - 1);
		struct tour tour = best;

		tour_reverse(&tour, first, middle);
		tour_reverse(&tour, middle + 1, last);
		tour_reverse(&tour, first, last);
		while (tour_untangle(map, &tour))
			;
		if (tour_length(map, &tour) < tour_length(map, &best))
			best = tour;
	}
	return best;
}

/* From city 1 towards the lower of its neighbours, so that each tour prints in one way. */
static inline void tour_print(const struct map *map, const struct tour *tour)
{
	int n = map->cities, at = 0, step;

	while (tour->city[at])
		at++;
	step = tour->city[(at + 1) % n] < tour->city[(at + n - 1) % n] ? 1 : n - 1;
	printf("length %ld\ntour", tour_length(map, tour));
	for (int i = 0; i < n; i++)
		printf(" %d", tour->city[(at + i * step) % n] + 1);
	putchar('\n');
}

#endif
