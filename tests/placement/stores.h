/* SPDX-License-Identifier: MIT */
/* A list of candidates, and a caller that does what it is told. */
#ifndef TESTS_PLACEMENT_STORES_H
#define TESTS_PLACEMENT_STORES_H

#include <stdio.h>

#include "harness.h"
#include "store/placement.h"

#define STORES_MAX 48

static struct candidate stores[STORES_MAX];
static struct placement placement;
static size_t count;

/* Idle, near, and in a domain of its own. */
static inline struct candidate *add(double p)
{
	stores[count] = (struct candidate){
		.p = p, .cost = 1, .latency_ns = 100 * USEC, .domain = 1000 + count, .up = true
	};
	return &stores[count++];
}

static inline void start_over(unsigned int equals, double p)
{
	placement = (struct placement){ 0 };
	for (count = 0; count < equals;)
		add(p);
}

/* The choice as "PRIMARY SHADOW...". */
static inline const char *choose(double wanted)
{
	static char text[4 * REPLICAS_MAX];
	char *end = text;

	placement_choose(&placement, wanted, stores, count);
	*end = '\0';
	for (unsigned int i = 0; i < placement.count; i++)
		end += sprintf(end, "%s%zu", i ? " " : "", placement.replica[i]);
	return text;
}

static inline void obey(void)
{
	for (size_t i = 0; i < count; i++)
		stores[i].holds = is_placed(&stores[i]) ? HOLDS_SHADOW : HOLDS_NOTHING;
	if (placement.count)
		stores[placement.replica[0]].holds = HOLDS_PRIMARY;
}

#endif
