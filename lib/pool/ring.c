// SPDX-License-Identifier: MIT
#include "pool/ring.h"

#include <string.h>
#include <sys/param.h>

#include "base/id.h"

struct ring_header {
	uint64_t sum, size;
};

static uint64_t footprint(size_t size)
{
	return sizeof(struct ring_header) + ALIGN_UP(size, sizeof(struct ring_header));
}

bool ring_put(struct ring *ring, const void *record, size_t size)
{
	uint64_t at = atomic_load_explicit(&ring->head, memory_order_relaxed);
	struct ring_header header = { checksum(record, size, 0) ^ at, size };
	size_t start = (at + sizeof(header)) % RING_SIZE, first = MIN(size, RING_SIZE - start);

	if (at + footprint(size) - ring->tail > RING_SIZE)
		return false;
	memcpy(ring->data + at % RING_SIZE, &header, sizeof(header));
	memcpy(ring->data + start, record, first);
	memcpy(ring->data, (const char *)record + first, size - first);
	atomic_store_explicit(&ring->head, at + footprint(size), memory_order_release);
	return true;
}

size_t ring_get(const struct ring *ring, uint64_t *at, void *record)
{
	struct ring_header header;
	size_t start = (*at + sizeof(header)) % RING_SIZE, first;

	if (*at % sizeof(header))
		return 0;
	memcpy(&header, ring->data + *at % RING_SIZE, sizeof(header));
	if (header.size > RING_RECORD_MAX)
		return 0;
	first = MIN(header.size, RING_SIZE - start);
	memcpy(record, ring->data + start, first);
	memcpy((char *)record + first, ring->data, header.size - first);
	if ((checksum(record, header.size, 0) ^ *at) != header.sum)
		return 0;
	*at += footprint(header.size);
	return header.size;
}
