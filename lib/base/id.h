/* SPDX-License-Identifier: MIT */
/* Ids are 128-bit hashes. This is how they are made, and a map keyed by them. */
#ifndef BASE_ID_H
#define BASE_ID_H

#include "base/base.h"

struct id {
	uint64_t lo, hi;
};

static inline bool id_equal(struct id a, struct id b)
{
	return a.lo == b.lo && a.hi == b.hi;
}

static inline bool id_is_none(struct id a)
{
	return !(a.lo | a.hi);
}

/* For ids that are sets of bits. */
static inline struct id id_union(struct id a, struct id b)
{
	return (struct id){ a.lo | b.lo, a.hi | b.hi };
}

struct id id_of(const void *data, size_t size);

/* The id of @data under @from. */
struct id id_derive(struct id from, const void *data, size_t size);

uint64_t checksum(const void *data, size_t size, uint64_t seed);

struct idmap_cell {
	struct id key;
	void *value;
};

/* All zeros is an empty map. Values are never NULL. */
struct idmap {
	struct idmap_cell *cells;
	size_t size, count;
};

void *idmap_get(const struct idmap *map, struct id key);

/* Start to fetch what a look-up of @key will read. */
void idmap_prefetch(const struct idmap *map, struct id key);

void idmap_put(struct idmap *map, struct id key, void *value);

/* Remove @key, and return what it held. */
void *idmap_take(struct idmap *map, struct id key);
void idmap_clear(struct idmap *map);
void *idmap_next(const struct idmap *map, size_t *at);

/* The map must not change during the loop. */
#define idmap_for_each(value, map) for (size_t at_ = 0; ((value) = idmap_next(map, &at_));)

#endif
