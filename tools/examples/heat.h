/* SPDX-License-Identifier: MIT */
/* A square plate that starts unevenly hot, and cools through edges that are held at zero. */
#ifndef EXAMPLES_HEAT_H
#define EXAMPLES_HEAT_H

#include <limits.h>
#include <math.h>
#include <string.h>

#include "number.h"

#define HEAT_SIDE_MAX 100000
#define HEAT_REPORTS 10
/* The share of a difference that flows in a step. From 1/4 on, the method oscillates. */
#define HEAT_FLOW 0.2

struct heat {
	long side, steps;
};

/* All that changes, in one block without pointers. */
struct plate {
	long side, step;
	double cell[];
};

static inline struct heat heat_arguments(int argc, char **argv)
{
	if (argc != 3)
		errx(EX_USAGE, "usage: %s N STEPS, for a plate of N by N cells", argv[0]);
	return (struct heat){ number_between(argv[1], 3, HEAT_SIDE_MAX),
			      number_between(argv[2], 1, LONG_MAX) };
}

static inline size_t plate_size(long side)
{
	return sizeof(struct plate) + side * side * sizeof(double);
}

/* NULL without memory. */
static inline struct plate *plate_new(long side)
{
	struct plate *plate = calloc(1, plate_size(side));

	if (!plate)
		return NULL;
	plate->side = side;
	for (long y = 1; y < side - 1; y++)
		for (long x = 1; x < side - 1; x++)
			plate->cell[y * side + x] = (double)(100 - x * y % 97);
	return plate;
}

/*
 * In place: only two old rows are needed at a time, which halves what there is to save. Inlined
 * into a larger function, its loop would run short of registers.
 */
static __attribute__((noinline, unused)) void plate_step(struct plate *plate)
{
	long side = plate->side;
	double old[2][side];

	memcpy(old[0], plate->cell, sizeof(old[0]));
	for (long y = 1; y < side - 1; y++) {
		double *row = &plate->cell[y * side];
		const double *above = old[(y - 1) % 2], *below = row + side;
		const double *was = memcpy(old[y % 2], row, sizeof(old[0]));

		for (long x = 1; x < side - 1; x++)
			row[x] += HEAT_FLOW *
				  (above[x] + below[x] + was[x - 1] + was[x + 1] - 4 * was[x]);
	}
	plate->step++;
}

/* A line after each tenth of the @steps. */
static inline void plate_report(const struct plate *plate, long steps)
{
	long cells = plate->side * plate->side;
	double sum = 0, most = 0;

	if ((steps - plate->step) % ((steps - 1) / HEAT_REPORTS + 1))
		return;
	for (long i = 0; i < cells; i++) {
		sum += plate->cell[i];
		most = fmax(most, plate->cell[i]);
	}
	printf("step %ld: mean %.15g, hottest %.15g\n", plate->step, sum / cells, most);
}

#endif
