/* SPDX-License-Identifier: MIT */
/*
 * pool/ owns the memory that a node's processes share: the libpmemobj pool, what spills out
 * of it, and the rings in it. Every process is forked from the one that mapped it, so
 * addresses agree. It calls only base/.
 */
#ifndef POOL_POOL_H
#define POOL_POOL_H

#include "base/base.h"

#define CHUNK_SIZE (128 * KIB)

/*
 * Open the pool at @path, or an anonymous one, with room for @fixed bytes and @chunks chunks.
 * *@area gets the fixed bytes, zeroed. Returns 0, or an exit status after saying why.
 */
int pool_open(const char *path, size_t fixed, size_t chunks, void **area);

/*
 * The open pool's store region, for site_in_memory(), and its *@size. It keeps its contents
 * from one opening to the next. NULL unless the pool is on real DAX.
 */
void *pool_store(size_t *size);

/* Open only that region, of a pool that exists. Returns as pool_open(). */
int pool_open_store(const char *path);

/* In a clone that has no use for the pool: unmap it, and so stop holding its lock. */
void pool_let_go(void);

/* Zeroed shared memory outside the pool, which costs nothing until it is used; or NULL. */
void *pool_spill(size_t size);

/*
 * The same for a vast area, of up to *@size bytes. After pool_guard(), which is for a node of
 * one process, only what pool_use() names is accessible: valgrind would search all of it for
 * pointers.
 */
void *pool_reserve(size_t *size);
void pool_use(void *start, size_t size);
void pool_guard(void);

/* A chunk for @owner, which is not 0: from the pool while it lasts. NULL if there is none. */
void *pool_take(uint32_t owner);

/* Take back the chunks of a dead @owner. */
void pool_reclaim(uint32_t owner);

/* Whether these bytes lie in chunks, and so may be read. */
bool pool_holds(const void *start, size_t size);

#endif
