// SPDX-License-Identifier: MIT
#include "base/id.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HUGE_PAGE (2 * MIB)

struct id id_of(const void *data, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(data, size);

	return (struct id){ hash.low64, hash.high64 };
}

struct id id_derive(struct id from, const void *data, size_t size)
{
	struct id pair[2] = { from, id_of(data, size) };

	return id_of(pair, sizeof(pair));
}

uint64_t checksum(const void *data, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, size, seed);
}

/* Keys are hashes already. The size in the mix keeps one map's order from clustering another. */
static size_t home(const struct idmap *map, struct id key)
{
	return ((key.lo + map->size) * UINT64_C(0x9e3779b97f4a7c15) >> 24) & (map->size - 1);
}

static struct idmap_cell *probe(const struct idmap *map, struct id key)
{
	size_t at = home(map, key);

	while (map->cells[at].value && !id_equal(map->cells[at].key, key))
		at = (at + 1) & (map->size - 1);
	return &map->cells[at];
}

void *idmap_get(const struct idmap *map, struct id key)
{
	return map->count ? probe(map, key)->value : NULL;
}

void idmap_prefetch(const struct idmap *map, struct id key)
{
	if (!map->size)
		return;
	/* A miss ends a few cells on, in the next cache line. */
	__builtin_prefetch(&map->cells[home(map, key)]);
	__builtin_prefetch(&map->cells[(home(map, key) + 3) & (map->size - 1)]);
}

/* A probe of a large map costs mostly its miss in the TLB. */
static struct idmap_cell *make_cells(size_t count)
{
	size_t size = count * sizeof(struct idmap_cell);
	char *cells = xrealloc(NULL, size);
	size_t lead = -(uintptr_t)cells % HUGE_PAGE;

	if (size >= lead + HUGE_PAGE)
		madvise(cells + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	explicit_bzero(cells, size);
	return (void *)cells;
}

static void grow(struct idmap *map)
{
	struct idmap old = *map;

	map->size = old.size ? 2 * old.size : 8;
	map->cells = make_cells(map->size);
	for (size_t i = 0; i < old.size; i++)
		if (old.cells[i].value)
			*probe(map, old.cells[i].key) = old.cells[i];
	free(old.cells);
}

void idmap_put(struct idmap *map, struct id key, void *value)
{
	struct idmap_cell *cell;

	if (3 * map->count >= 2 * map->size)
		grow(map);
	cell = probe(map, key);
	map->count += !cell->value;
	*cell = (struct idmap_cell){ key, value };
}

void *idmap_take(struct idmap *map, struct id key)
{
	size_t mask = map->size - 1, hole;
	void *value = idmap_get(map, key);

	if (!value)
		return NULL;
	hole = (size_t)(probe(map, key) - map->cells);
	for (size_t at = (hole + 1) & mask; map->cells[at].value; at = (at + 1) & mask) {
		if (((at - home(map, map->cells[at].key)) & mask) >= ((at - hole) & mask)) {
			map->cells[hole] = map->cells[at];
			hole = at;
		}
	}
	map->cells[hole].value = NULL;
	map->count--;
	return value;
}

void idmap_clear(struct idmap *map)
{
	free(map->cells);
	*map = (struct idmap){ 0 };
}

void *idmap_next(const struct idmap *map, size_t *at)
{
	while (*at < map->size)
		if (map->cells[(*at)++].value)
			return map->cells[*at - 1].value;
	return NULL;
}
