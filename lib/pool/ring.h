/* SPDX-License-Identifier: MIT */
/*
 * A ring of checksummed records, with one writer and one consumer. Positions only grow, and
 * each is part of its record's checksum: so anyone may read at a position, and finds out if
 * the record has been overwritten. A writer's death leaves only whole records.
 */
#ifndef POOL_RING_H
#define POOL_RING_H

#include <stdatomic.h>

#include "base/base.h"

#define RING_SIZE (256 * KIB)
#define RING_RECORD_MAX (66 * KIB)

struct ring {
	_Alignas(64) _Atomic uint64_t head;
	_Alignas(64) _Atomic uint64_t tail;
	_Alignas(64) char data[RING_SIZE];
};

/* Append a record at ring->head. Returns false if there is no room. */
bool ring_put(struct ring *ring, const void *record, size_t size);

/*
 * Copy the record at *@at to @record, of RING_RECORD_MAX bytes, and move *@at past it.
 * Returns its size, or 0 if no good record is there.
 */
size_t ring_get(const struct ring *ring, uint64_t *at, void *record);

#endif
