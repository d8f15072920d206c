/* SPDX-License-Identifier: MIT */
/*
 * sim/ runs the library's cluster/, hub and table as many nodes in one process, under a seeded
 * clock, with a model of the links, the workers and main. A run is a process: it frees nothing
 * that belonged to a dead node, and a failed check ends it.
 */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "cluster/cluster.h"
#include "sim/tree.h"

#define RUNS_MAX 8

enum fault {
	FAULT_KILL,
	FAULT_BROKER,
	FAULT_PAIR,  /* a node and its heir at once */
	FAULT_TWICE, /* the heir, the broker or another while the first death is dealt with */
	FAULT_ALL_BUT_ONE,
	FAULT_CHURN, /* a kill and a join */
	FAULT_WORKER,
	FAULT_JOIN,
	FAULT_LEAVE,
	FAULT_FREEZE,
	FAULT_RESET,
	FAULT_SPLIT,
	FAULT_ONE_WAY,
	NR_FAULTS
};

struct plan {
	uint64_t seed;
	unsigned int nodes, workers, runs;
	double speeds; /* the fastest node is up to so many times as fast as the slowest */
	struct tree tree;
	uint64_t latency_ns, lease_ns;
	enum orphans orphans;

	uint32_t faults;	     /* a bit for each kind that may be drawn */
	unsigned int nr_faults;	     /* fewer, if the answer comes first */
	uint64_t fault_gap_ns;	     /* the mean */
	unsigned int silent_percent; /* of the kills */

	/* The last root does not return until the cluster is one, and has tidied up. */
	bool lingers;
	bool bounded; /* check the time, the steals and the lost work */
	bool traced;
};

struct outcome {
	struct measures tree; /* of all runs together */
	uint64_t took;	      /* until a lead had the last answer */
	double capacity;      /* the work that the live nodes could have done in that time */
	uint64_t computed;    /* and what they did, with repeats */
	uint64_t started, killed, breaks; /* nodes, nodes and links, in that time */
	struct cluster_counts counts;	  /* of all nodes */
	uint64_t broker_messages;	  /* sent by the nodes that led */
	uint64_t most_messages;		  /* by any other */
	uint64_t most_steals, most_table_bytes;
	uint64_t digest; /* of every frame, and its time */
};

static inline void counts_add(struct cluster_counts *sum, const struct cluster_counts *more)
{
	for (size_t i = 0; i < sizeof(*sum) / sizeof(uint64_t); i++)
		((uint64_t *)sum)[i] += ((const uint64_t *)more)[i];
}

static inline double efficiency(const struct outcome *outcome)
{
	return (double)outcome->tree.work / outcome->capacity;
}

/* The mean, without the brokers'. */
static inline double messages_a_node(const struct outcome *outcome)
{
	return (double)(outcome->counts.messages - outcome->broker_messages) /
	       (double)(outcome->started > 1 ? outcome->started - 1 : 1);
}

/* Run @plan in a child. Returns false, with the cause on standard error, if a check failed. */
bool sim_try(const struct plan *plan, struct outcome *outcome);

/* Or in this process, once, and step by step. */
void sim_start(const struct plan *plan);
void sim_until(uint64_t when);
const struct outcome *sim_finish(void);

/* scenarios.c: families of plans. A name and a seed give all of one. */
struct scenario {
	const char *name;
	void (*draw)(struct plan *plan);
	uint32_t faults;
};

extern const struct scenario scenarios[];
const struct scenario *scenario_named(const char *name);
/* @nodes is 0 for the scenario's own number. */
struct plan scenario_plan(const struct scenario *scenario, uint64_t seed, unsigned int nodes);

#endif
