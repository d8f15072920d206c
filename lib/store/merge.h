/* SPDX-License-Identifier: MIT */
/* Writing the good records of several replicas as one, without the program whose facts they are. */
#ifndef STORE_MERGE_H
#define STORE_MERGE_H

#include "store/site.h"

/* As in scout_read(): an area, or with an id of 0 the job folder at the site's path. */
struct merge_source {
	const struct site *site;
	uint64_t id;
};

/*
 * Make a new area of @to, under @manifest, with each fact of @sources once. Without a manifest, @to
 * is a job folder, and the new segment replaces its others. Nothing else is changed, and it is an
 * errand. Returns 0 when all is durable, or -errno: -ESTALE if a source could not be read.
 */
int store_merge(const struct site *to, uint64_t key, const char *manifest,
		const struct merge_source *sources, size_t count);

#endif
