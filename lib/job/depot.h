/* SPDX-License-Identifier: MIT */
/* The sites that may hold a job's facts, and what a look at each has found. */
#ifndef JOB_DEPOT_H
#define JOB_DEPOT_H

#include "job/roster.h"
#include "store/scout.h"

enum depot_kind {
	DEPOT_STORE,
	DEPOT_GUESTS, /* JOB_GUESTS */
	DEPOT_POOL,
	/* Another manifest names it. Its path may mean something else on this node. */
	DEPOT_HINT,
};

struct depot {
	struct site site;
	enum depot_kind kind;
	bool looked;
	struct site_look look;
	json_t **manifests; /* for each area; NULL for one that has none */
	bool newer;	    /* one of them is in a newer format */
};

/* All zeros but for @patient, which is as in scout_send(). A depot never moves. */
struct depots {
	struct depot **all;
	size_t count, room;
	bool patient;
};

#define for_each_depot(depot, depots) \
	for (size_t at_ = 0; at_ < (depots)->count && ((depot) = (depots)->all[at_]); at_++)

struct depot *depots_find(const struct depots *depots, const char *path);

/* These add what is not there yet. A hint gives way to any other kind. */
void depots_add_stores(struct depots *depots, const struct store_list *stores,
		       enum depot_kind kind);
/* JOB_GUESTS of the job folder at @top, if it has one; and the hints of its annexes. */
void depots_add_folder(struct depots *depots, const char *top);
/* The pool that is open, which is at @path. NULL if it has no store. */
struct depot *depots_add_pool(struct depots *depots, const char *path);

/* Look at those that are new. */
void depots_look(struct depots *depots);

/* The same, and at every store that a manifest of the job of @key names there. */
void depots_follow(struct depots *depots, uint64_t key);

/* For a command: all that, for the job of @key whose folder at @top has @roster. No pool. */
void depots_of_job(struct depots *depots, const char *top, const struct roster *roster,
		   uint64_t key);

/* For the holder of the job folder at @top: free the job's stores, saying which stay. */
void depots_release_job(const char *top);

void depots_free(struct depots *depots);

bool depot_is_of(const struct depot *depot, uint64_t key);

/* Whether it has the facts of a job that --fresh has ended, now or while it was away. */
bool depot_is_former(const struct depot *depot, const struct job_lineage *lineage);

/* Whether it is another job's than that of @key, or in a newer format. */
bool depot_is_barred(const struct depot *depot, uint64_t key);

/* Why it is neither blank nor some job's, such as "It does not answer"; or NULL. */
const char *depot_trouble(const struct depot *depot);

/* 0 if the job of @key, in the folder @top or none, may take it as a new store; else says why. */
int depot_refuse(const struct depot *depot, uint64_t key, const char *top);

/* Make it blank, whoever has it. Returns whether that worked, having said why not. */
bool depot_release(struct depot *depot);

#endif
