/* SPDX-License-Identifier: MIT */
/* The store region of a pool on DAX: a second object, beside the arena. */
#ifndef POOL_REGION_H
#define POOL_REGION_H

#include <libpmemobj.h>

#include "base/base.h"

#define MAP_ALIGN (2 * MIB)

/* Where an object lies in the pool's file. */
struct extent {
	size_t offset, size;
};

/* How much to add for the region to a new pool in the file @fd; 0 off DAX. */
size_t region_room(int fd);

/* On DAX, find or make the region of @pop, whose file is @fd, and map it for pool_store(). */
void region_open(PMEMobjpool *pop, int fd, const char *path);
void region_close(void);

#endif
