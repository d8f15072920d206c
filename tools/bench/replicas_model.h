/* SPDX-License-Identifier: MIT */
/* Seven servers that checkpoint to each other's stores. docs/replicas.md has the assumptions. */
#ifndef BENCH_REPLICAS_MODEL_H
#define BENCH_REPLICAS_MODEL_H

#include "base/base.h"

#define SERVERS 7
#define RANDOM_STORES 3

enum strategy {
	CCS,   /* one store */
	KRS,   /* RANDOM_STORES random ones, written synchronously */
	ARS,   /* placement_choose() */
	BLIND, /* as many as ARS and written in the same way, but random */
	STRATEGIES
};

struct scene {
	double processes, checkpoints;
	double megabytes; /* of one process's checkpoint */
	double local;	  /* the percentage of messages that stay on their server */
	double failures;  /* the mean in a run, of all stores together */
	double struck;	  /* how many more stores fail at once, for the availability */
};

enum measure {
	OVERHEAD,     /* run time with checkpoints over run time without */
	AVAILABILITY, /* the percentage of latest checkpoints that can be read */
	VIOLATION,    /* the mean of the percentages added to cost and to energy */
	COPIES,	      /* written of each checkpoint, repairs included */
	MEASURES
};

/* One seed gives all strategies the same hardware, failures and timers. */
void replicas_simulate(const struct scene *scene, enum strategy strategy, uint64_t seed,
		       double measures[MEASURES]);

#endif
