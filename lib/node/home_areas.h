/* SPDX-License-Identifier: MIT */
/* Loading the areas of job_areas(). */
#ifndef NODE_HOME_AREAS_H
#define NODE_HOME_AREAS_H

#include "node/replicas.h"

struct haul {
	struct old_area *old; /* those that have nothing more to give */
	size_t nr_old;
	uint64_t facts;
	size_t sound; /* areas with a finished copy, and no damage */
};

/* Returns 0, whatever is lost or damaged; or for a newer format an exit status, after saying so. */
int areas_load(struct haul *haul);

#endif
