/* SPDX-License-Identifier: MIT */
/* What a manifest says of the job's stores, and of the start that wrote it. */
#ifndef JOB_ROSTER_H
#define JOB_ROSTER_H

#include <jansson.h>

#include "job/job.h"

struct roster {
	struct store_list stores;
	double reliability; /* 0 if none was asked for */
	char *pool;	    /* one on DAX, or NULL */

	char *home;	 /* the real path of the job folder, "" without one, NULL if not noted */
	uint64_t writer; /* random, for each start of each node */
	struct job_lineage lineage;
};

/* @manifest may be NULL. The roster is to be freed. */
void roster_read(struct roster *roster, const json_t *manifest);
void roster_free(struct roster *roster);

/* Set its members in @manifest. The start's are left out unless it has a home. */
void roster_write(const struct roster *roster, json_t *manifest);

/* Add the stores of @list to @roster, in place of any of the same path. */
void roster_add(struct roster *roster, const struct store_list *list);

/* Returns whether it had the store or pool at @path. */
bool roster_forget(struct roster *roster, const char *path);

/* Whether the two would keep facts in the same way. */
bool roster_same(const struct roster *a, const struct roster *b);

/* Whether the folder that @manifest was written for is not @home, and still has that job. */
bool roster_lives_elsewhere(const json_t *manifest, const char *home);

#endif
