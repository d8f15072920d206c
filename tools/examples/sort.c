// SPDX-License-Identifier: MIT
/* sort N: sort that many random keys, which pass from task to task in blobs. */
#include <filch.h>

#include "sort.h"

/* Handles are plain values: passing these copies no key. */
struct runs {
	filch_blob blob[PARTS];
};

static struct keys keys_in(filch_blob blob)
{
	return (struct keys){ filch_blob_data(blob), filch_blob_size(blob) / sizeof(uint64_t) };
}

static void runs_open(const struct runs *runs, struct keys run[PARTS])
{
	for (int r = 0; r < PARTS; r++)
		run[r] = keys_in(runs->blob[r]);
}

FILCH_TASK(filch_blob, sort_run, (size_t, start), (size_t, count))
{
	uint64_t *key = filch_blob_alloc(count * sizeof(*key));

	keys_load(key, start, count);
	if (!keys_sort(key, count))
		filch_fail("no memory to sort %zu keys", count);
	return filch_blob_seal(key);
}

FILCH_TASK(filch_blob, merge_part, (struct runs, runs), (struct cuts, cuts), (int, part))
{
	struct keys piece[PARTS];
	uint64_t *key;
	size_t count;

	runs_open(&runs, piece);
	count = pieces_cut(piece, &cuts, part);
	key = filch_blob_alloc(count * sizeof(*key));
	if (!pieces_merge(key, piece, count))
		filch_fail("no memory to merge %zu keys", count);
	return filch_blob_seal(key);
}

FILCH_TASK(struct summary, sort, (size_t, total))
{
	FILCH_FUTURE(sort_run) sorting[PARTS];
	FILCH_FUTURE(merge_part) merging[PARTS];
	struct summary summary = { 0 };
	struct keys run[PARTS];
	filch_blob part[PARTS];
	struct runs runs;
	struct cuts cuts;

	for (int r = 0; r < PARTS; r++)
		sorting[r] = filch_spawn(sort_run, run_start(total, r), run_count(total, r));
	for (int r = PARTS; r--;)
		runs.blob[r] = filch_join(sort_run, sorting[r]);

	runs_open(&runs, run);
	cuts = cuts_choose(run);
	for (int p = 0; p < PARTS; p++)
		merging[p] = filch_spawn(merge_part, runs, cuts, p);
	for (int p = PARTS; p--;)
		part[p] = filch_join(merge_part, merging[p]);

	for (int p = 0; p < PARTS; p++)
		summary_add(&summary, keys_in(part[p]));
	return summary;
}

int main(int argc, char **argv)
{
	summary_print(filch_run(sort, number_argument(argc, argv, 1, KEYS_MAX)));
}
