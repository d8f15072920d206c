// SPDX-License-Identifier: MIT
#include "examples/sweep.h"

static struct sweep sweep;

int main(int argc, char **argv)
{
	struct tally *tally;
	FILE *file;

	sweep = sweep_arguments(argc, argv);
	tally = calloc(sweep.count, sizeof(*tally));
	file = fopen(sweep.output, "w");
	if (!tally || !file)
		err(EXIT_FAILURE, "%s", sweep.output);
	printf("seed %ld\n", sweep.seed);
	for (int row = 0; row < sweep.count; row++)
		for (long path = 0; path < sweep.contract[row].paths; path++)
			tally[row] = tally_add(tally[row],
					       path_tally(&sweep.contract[row], sweep.seed, path));
	sweep_write(&sweep, tally, file);
	free(tally);
}
