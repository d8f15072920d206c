// SPDX-License-Identifier: MIT
/* With libc's qsort(), so that it checks the example's algorithm too. */
#include "examples/sort.h"

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
	size_t count = number_argument(argc, argv, 1, KEYS_MAX);
	uint64_t *key = calloc(count, sizeof(*key));
	struct summary summary = { 0 };

	if (!key)
		err(EXIT_FAILURE, "the keys");
	keys_load(key, 0, count);
	qsort(key, count, sizeof(*key), compare);
	summary_add(&summary, (struct keys){ key, count });
	summary_print(summary);
	free(key);
}
