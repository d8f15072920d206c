/* SPDX-License-Identifier: MIT */
/* Data that differs from seed to seed, and from place to place. */
#ifndef BLOBS_PATTERN_H
#define BLOBS_PATTERN_H

#include <filch.h>

#include "harness/marks.h"

#define MB ((size_t)1 << 20)

static inline unsigned char pattern_at(size_t at, unsigned int seed)
{
	return (unsigned char)((at ^ at >> 8 ^ at >> 16) + (seed >> at % 2 * 8));
}

static inline void *pattern_fill(void *memory, size_t size, unsigned int seed)
{
	for (size_t i = 0; i < size; i++)
		((unsigned char *)memory)[i] = pattern_at(i, seed);
	return memory;
}

static inline filch_blob pattern_blob(size_t size, unsigned int seed)
{
	return filch_blob_seal(pattern_fill(filch_blob_alloc(size), size, seed));
}

static inline bool pattern_is(filch_blob blob, size_t size, unsigned int seed)
{
	const unsigned char *bytes = filch_blob_data(blob);
	bool same = bytes && filch_blob_size(blob) == size;

	for (size_t i = 0; same && i < size; i++)
		same = bytes[i] == pattern_at(i, seed);
	return same;
}

#endif
