/* SPDX-License-Identifier: MIT */
/*
 * The stores' part in job_open(): which they are, whether they may be used, and the manifest that
 * they have for a folder that has lost its own. An int is 0, or an exit status after saying why.
 */
#ifndef JOB_RECALL_H
#define JOB_RECALL_H

#include "job/depot.h"

struct recall {
	/* The caller's: */
	const struct options *opt;
	const struct job_guest *guest;

	struct depots depots;
	struct roster roster;	    /* of this start */
	struct roster before;	    /* the folder's, or for an annex that of its top */
	const struct depot *source; /* of the manifest, if that is not the folder's */
	struct depot *pool;
	uint64_t dropped; /* the key of the job that --fresh ends, or 0 */
};

/*
 * Look at the stores. *@saved is the folder's manifest, or NULL. It becomes that of the job to be
 * resumed: one from a store if there was none, and NULL with --fresh.
 */
void recall_find(struct recall *recall, json_t **saved);

/* Refuse the stores that the job of @key must not use, and complete the roster. */
int recall_judge(struct recall *recall, uint64_t key);

/* The start goes ahead: tell of the stores that are down, and free what earlier jobs have left. */
void recall_settle(struct recall *recall, uint64_t key);

#endif
