// SPDX-License-Identifier: MIT
/* A choice, in words. */
#include <stdlib.h>

#include "base/units.h"
#include "store/placement.h"

const char *placement_reason_text(enum placement_reason reason)
{
	static const char *const texts[] = {
		[PLACED_BEST] = "the best quality",
		[PLACED_PROMOTED] = "the best of those that have the data",
		[PLACED_KEPT] = "it has the replica already",
		[PLACED_NEEDED] = "the next by quality and closeness",
		[PLACED_EXTRA] = "better than no copy, but not independent",
		[UNPLACED_DOWN] = "it is down",
		[UNPLACED_DOMAIN] = "a replica is in its domain",
		[UNPLACED_NODE] = "a replica is on its node",
		[UNPLACED_SPARE] = "not needed",
		[UNPLACED_LIMIT] = "there are as many replicas as can be",
	};

	return texts[reason];
}

static const char *remedy(const struct placement *placement, const struct candidate *stores,
			  size_t count)
{
	unsigned int seen = 0;

	for (size_t i = 0; i < count; i++)
		seen |= 1u << stores[i].reason;
	if (placement->count == REPLICAS_MAX)
		return "no more are kept, so add stores with a higher p";
	if (seen & 1u << UNPLACED_DOWN)
		return "bring back the stores that are down, or add others";
	if (seen & (1u << UNPLACED_NODE | 1u << PLACED_EXTRA))
		return "stores on one node or in one domain count as one, so add a node or shared storage";
	if (seen & 1u << UNPLACED_DOMAIN)
		return "stores on one device or in one domain count as one, so add one elsewhere, or part them with domain=";
	return "add a --store on another device";
}

char *placement_shortfall(const struct placement *placement, double wanted,
			  const struct candidate *stores, size_t count)
{
	char *asked = number_text(wanted), *got = number_text(placement->reliability);
	char *text =
		xformat("reliability %s cannot be reached: %u %s %s; %s", asked, placement->count,
			placement->count == 1 ? "replica gives" : "replicas give", got,
			remedy(placement, stores, count));

	free(got);
	free(asked);
	return text;
}
