// SPDX-License-Identifier: MIT
#include "examples/sort.h"

static uint64_t *keys_new(size_t count)
{
	uint64_t *key = calloc(count + 1, sizeof(*key));

	if (!key)
		err(EXIT_FAILURE, "%zu keys", count);
	return key;
}

static struct keys sort_run(size_t start, size_t count)
{
	uint64_t *key = keys_new(count);

	keys_load(key, start, count);
	if (!keys_sort(key, count))
		err(EXIT_FAILURE, "sorting");
	return (struct keys){ key, count };
}

static struct keys merge_part(const struct keys run[PARTS], const struct cuts *cuts, int part)
{
	struct keys piece[PARTS];
	size_t count = pieces_cut(memcpy(piece, run, sizeof(piece)), cuts, part);
	uint64_t *key = keys_new(count);

	if (!pieces_merge(key, piece, count))
		err(EXIT_FAILURE, "merging");
	return (struct keys){ key, count };
}

static struct summary sort(size_t total)
{
	static struct keys run[PARTS], part[PARTS];
	struct summary summary = { 0 };
	struct cuts cuts;

	for (int r = 0; r < PARTS; r++) {
#pragma omp task
		run[r] = sort_run(run_start(total, r), run_count(total, r));
	}
#pragma omp taskwait
	cuts = cuts_choose(run);
	for (int p = 0; p < PARTS; p++) {
#pragma omp task shared(cuts)
		part[p] = merge_part(run, &cuts, p);
	}
#pragma omp taskwait
	for (int p = 0; p < PARTS; p++)
		summary_add(&summary, part[p]);
	return summary;
}

int main(int argc, char **argv)
{
	size_t total = number_argument(argc, argv, 1, KEYS_MAX);

#pragma omp parallel
#pragma omp single
	summary_print(sort(total));
}
