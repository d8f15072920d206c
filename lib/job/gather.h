/* SPDX-License-Identifier: MIT */
/* Finding what the nodes of earlier starts have left in a job folder, for job_stores(). */
#ifndef JOB_GATHER_H
#define JOB_GATHER_H

#include "job/depot.h"

/*
 * Check the manifest of every store at or under @top but our own, @opt->job, and take in the
 * inputs of those that have @key. Returns 0, or an exit status after saying why.
 */
int gather(const struct options *opt, const char *top, uint64_t key);

/*
 * The same for the areas in @depots, for job_areas(). A node that @joins takes only those whose
 * writers are gone: the first node has the rest. Messages call the job @name.
 */
int gather_areas(const struct options *opt, const char *name, const struct depots *depots,
		 uint64_t key, bool joins);

#endif
