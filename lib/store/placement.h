/* SPDX-License-Identifier: MIT */
/*
 * Which stores hold the replicas, and how many there are: see docs/replicas.md. No I/O, clock or
 * global state, so the same inputs give the same choice in a job, a plan and a simulation.
 */
#ifndef STORE_PLACEMENT_H
#define STORE_PLACEMENT_H

#include "base/base.h"

#define REPLICAS_MAX 8
#define LOAD_UNKNOWN (-1.0)

/* A store that holds more has the better claim to go on. */
enum holding {
	HOLDS_NOTHING, /* also one that has returned with old data */
	HOLDS_SURPLUS, /* whole, no longer chosen, and not yet given up */
	HOLDS_PART,    /* chosen, and being filled */
	HOLDS_SHADOW,
	HOLDS_PRIMARY,
};

enum placement_reason {
	PLACED_BEST,	 /* the primary: the best quality */
	PLACED_PROMOTED, /* the primary: the best of those that have the data */
	PLACED_KEPT,	 /* it had this role already */
	PLACED_NEEDED,	 /* a shadow: the best by quality and closeness */
	PLACED_EXTRA,	 /* a shadow that is not independent, for want of one that is */
	UNPLACED_DOWN,
	UNPLACED_DOMAIN, /* a replica is in its domain */
	UNPLACED_NODE,	 /* a replica is on its node */
	UNPLACED_SPARE,	 /* the reliability is reached without it */
	UNPLACED_LIMIT,	 /* REPLICAS_MAX others are at least as reliable */
};

struct candidate {
	double p, cost;
	double load;	     /* accesses a second, or LOAD_UNKNOWN */
	uint64_t latency_ns; /* from the writer; 0 if unknown */
	uint64_t domain;     /* stores with the same number fail together */
	/* The node that it is lost with. 0 for shared storage, and for all outside a cluster. */
	uint64_t node;
	bool up;
	enum holding holds;

	/* Set by placement_choose(). Both numbers are from 0 to 1, and more is better. */
	double quality, closeness;
	enum placement_reason reason;
};

/* All zeros before the first choice. Keep it between choices. */
struct placement {
	unsigned int count;	      /* 0 only if no store is up */
	size_t replica[REPLICAS_MAX]; /* places among the candidates; the primary is first */
	double reliability;	      /* once all are filled */
	bool reached;
	unsigned int doubts, moves; /* private: what delays a move that no loss has forced */
};

/*
 * Choose for the reliability @wanted. Call it again, with `holds` up to date, when a store is lost
 * or returns, and after each round of measurements. The list may change between calls; of equals,
 * the earlier wins. Give up a replica that is no longer chosen only when the chosen are filled.
 */
void placement_choose(struct placement *placement, double wanted, struct candidate *stores,
		      size_t count);

/* The reliability that @stores give now. Pass a primary that is being filled as HOLDS_PART. */
double placement_held(const struct candidate *stores, size_t count);

static inline bool is_placed(const struct candidate *store)
{
	return store->reason <= PLACED_EXTRA;
}

/* A phrase, such as "the best quality". */
const char *placement_reason_text(enum placement_reason reason);

/* For a choice that has not reached @wanted: how far it got, why, and what to do. To be freed. */
char *placement_shortfall(const struct placement *placement, double wanted,
			  const struct candidate *stores, size_t count);

#endif
