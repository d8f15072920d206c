/* SPDX-License-Identifier: MIT */
/*
 * Sorting by regular sampling. The keys come in PARTS runs, which are sorted one by one. Samples of
 * them cut the range of keys into PARTS parts, and each part is merged from a piece of every run.
 */
#ifndef EXAMPLES_SORT_H
#define EXAMPLES_SORT_H

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

#include "number.h"
#include "random.h"

#define PARTS 64
#define KEYS_MAX INT_MAX

struct keys {
	const uint64_t *key;
	size_t count;
};

/* Part i has the keys from least[i] on, up to the next part's. */
struct cuts {
	uint64_t least[PARTS];
};

struct summary {
	uint64_t count, first, last, checksum;
};

static inline size_t run_start(size_t total, int run)
{
	return total * run / PARTS;
}

static inline size_t run_count(size_t total, int run)
{
	return run_start(total, run + 1) - run_start(total, run);
}

/* The input. A real program would read it here. */
static inline void keys_load(uint64_t *key, size_t start, size_t count)
{
	for (size_t i = 0; i < count; i++)
		key[i] = random_at(0, start + i);
}

/* Merge the two sorted stretches of @from that meet at @middle. */
static inline void merge(uint64_t *to, const uint64_t *from, size_t middle, size_t count)
{
	size_t a = 0, b = middle;

	/* Without a branch, which would be mispredicted every other time. */
	while (a < middle && b < count) {
		bool second = from[b] < from[a];

		*to++ = second ? from[b] : from[a];
		a += !second;
		b += second;
	}
	memcpy(to, from + a, (middle - a) * sizeof(*to));
	memcpy(to + (middle - a), from + b, (count - b) * sizeof(*to));
}

/* @key and @twin hold the same keys. They end up sorted in @key. */
static inline void merge_sort(uint64_t *key, uint64_t *twin, size_t count)
{
	size_t half = count / 2;

	if (count < 2)
		return;
	merge_sort(twin, key, half);
	merge_sort(twin + half, key + half, count - half);
	merge(key, twin, half, count);
}

/* Returns false without memory. */
static inline bool keys_sort(uint64_t *key, size_t count)
{
	uint64_t *twin = calloc(count + 1, sizeof(*twin));

	if (!twin)
		return false;
	merge_sort(key, memcpy(twin, key, count * sizeof(*key)), count);
	free(twin);
	return true;
}

static inline struct cuts cuts_choose(const struct keys run[PARTS])
{
	uint64_t sample[PARTS * PARTS], twin[PARTS * PARTS];
	struct cuts cuts = { 0 };
	size_t count = 0;

	for (int r = 0; r < PARTS; r++)
		for (int i = 0; i < PARTS && run[r].count; i++)
			sample[count++] = run[r].key[run_start(run[r].count, i)];
	merge_sort(sample, memcpy(twin, sample, count * sizeof(*sample)), count);
	for (int part = 1; part < PARTS && count; part++)
		cuts.least[part] = sample[run_start(count, part)];
	return cuts;
}

/* How many keys of the sorted @run come before @part. */
static inline size_t keys_before(struct keys run, const struct cuts *cuts, int part)
{
	size_t low = 0, high = run.count;

	if (part == PARTS)
		return run.count;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (run.key[middle] < cuts->least[part])
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Narrow each run to its piece of @part. Returns how many keys they have together. */
static inline size_t pieces_cut(struct keys run[PARTS], const struct cuts *cuts, int part)
{
	size_t count = 0;

	for (int r = 0; r < PARTS; r++) {
		size_t from = keys_before(run[r], cuts, part);

		run[r] = (struct keys){ run[r].key + from,
					keys_before(run[r], cuts, part + 1) - from };
		count += run[r].count;
	}
	return count;
}

static inline size_t merge_many(uint64_t *to, uint64_t *spare, const struct keys *piece, int pieces)
{
	int half = pieces / 2;
	size_t left, right;

	if (pieces == 1) {
		memcpy(to, piece->key, piece->count * sizeof(*to));
		return piece->count;
	}
	left = merge_many(spare, to, piece, half);
	right = merge_many(spare + left, to + left, piece + half, pieces - half);
	merge(to, spare, left, left + right);
	return left + right;
}

/* Returns false without memory. */
static inline bool pieces_merge(uint64_t *to, const struct keys piece[PARTS], size_t count)
{
	uint64_t *spare = calloc(count + 1, sizeof(*spare));

	if (!spare)
		return false;
	merge_many(to, spare, piece, PARTS);
	free(spare);
	return true;
}

/* The output. The checksum weighs each key by its place, so it depends on the order. */
static inline void summary_add(struct summary *summary, struct keys keys)
{
	struct summary sum = *summary;

	if (!keys.count)
		return;
	if (!sum.count)
		sum.first = keys.key[0];
	sum.last = keys.key[keys.count - 1];
	for (size_t i = 0; i < keys.count; i++)
		sum.checksum += keys.key[i] * ++sum.count;
	*summary = sum;
}

static inline void summary_print(struct summary summary)
{
	printf("%" PRIu64 " keys from %" PRIu64 " to %" PRIu64 ", checksum %016" PRIx64 "\n",
	       summary.count, summary.first, summary.last, summary.checksum);
}

#endif
