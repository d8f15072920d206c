// SPDX-License-Identifier: MIT
/* sweep IN.csv OUT.csv [SEED]: a Monte Carlo simulation for each row of parameters. */
#include <filch.h>
#include <time.h>

#include "sweep.h"

static struct sweep sweep;

FILCH_REDUCE(struct tally, paths, tally_add, path, (int, row))
{
	return path_tally(&sweep.contract[row], sweep.seed, path);
}

FILCH_TASK(struct tally, simulate, (int, row))
{
	struct tally none = { 0 };

	return filch_reduce(paths, 0, sweep.contract[row].paths, none, row);
}

/* The result is an array, with a tally for each row. */
FILCH_TASK(filch_blob, simulate_all)
{
	FILCH_FUTURE(simulate) *rows = calloc(sweep.count, sizeof(*rows));
	struct tally *tally = filch_blob_alloc(sweep.count * sizeof(*tally));

	if (!rows)
		filch_fail("no memory for %d rows", sweep.count);
	for (int row = 0; row < sweep.count; row++)
		rows[row] = filch_spawn(simulate, row);
	for (int row = sweep.count; row--;)
		tally[row] = filch_join(simulate, rows[row]);
	free(rows);
	return filch_blob_seal(tally);
}

int main(int argc, char **argv)
{
	FILE *file;

	sweep = sweep_arguments(argc, argv);
	/* Opened first, so that a wrong name costs no work. The file appears when it is closed. */
	file = filch_fopen(sweep.output, "w");
	if (!file)
		err(EXIT_FAILURE, "%s", sweep.output);
	if (sweep.seed < 0)
		sweep.seed = filch_once(time(NULL));
	printf("seed %ld\n", sweep.seed);
	sweep_write(&sweep, filch_blob_data(filch_run(simulate_all)), file);
}
