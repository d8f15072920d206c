/* SPDX-License-Identifier: MIT */
/* The loop bodies that filch and OpenMP both sum, for `PROGRAM even|uneven|real N`. */
#ifndef BENCH_REDUCE_H
#define BENCH_REDUCE_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* About as cheap as a body gets without the compiler finding a formula for the sum. */
static inline uint64_t even(uint64_t i)
{
	return (i * i) >> 7;
}

/* The last eighth of the range is most of the work. */
static inline uint64_t uneven(uint64_t i, uint64_t n)
{
	int rounds = i < n - n / 8 ? 1 : 16;

	while (rounds--)
		i = even(i) + 1;
	return i;
}

/* The integral of this from 0 to 1 is pi. */
static inline double real(int64_t i, double step)
{
	double x = ((double)i + 0.5) * step;

	return 4 / (1 + x * x);
}

static uint64_t sum_even(int64_t n);
static uint64_t sum_uneven(int64_t n);
static double sum_real(int64_t n, double step);

static int reduce_main(int argc, char **argv)
{
	int64_t n = argc == 3 ? strtoll(argv[2], NULL, 10) : 0;

	if (n > 0 && !strcmp(argv[1], "even"))
		return printf("%" PRIu64 "\n", sum_even(n)) < 0;
	if (n > 0 && !strcmp(argv[1], "uneven"))
		return printf("%" PRIu64 "\n", sum_uneven(n)) < 0;
	if (n > 0 && !strcmp(argv[1], "real"))
		return printf("%.6f\n", sum_real(n, 1 / (double)n) / (double)n) < 0;
	fprintf(stderr, "usage: %s even|uneven|real N\n", argv[0]);
	return 64;
}

#endif
