// SPDX-License-Identifier: MIT
/* OMP_SCHEDULE picks the schedule. */
#include "reduce.h"

static uint64_t sum_even(int64_t n)
{
	uint64_t sum = 0;

#pragma omp parallel for schedule(runtime) reduction(+ : sum)
	for (int64_t i = 0; i < n; i++)
		sum += even(i);
	return sum;
}

static uint64_t sum_uneven(int64_t n)
{
	uint64_t sum = 0;

#pragma omp parallel for schedule(runtime) reduction(+ : sum)
	for (int64_t i = 0; i < n; i++)
		sum += uneven(i, n);
	return sum;
}

static double sum_real(int64_t n, double step)
{
	double sum = 0;

#pragma omp parallel for schedule(runtime) reduction(+ : sum)
	for (int64_t i = 0; i < n; i++)
		sum += real(i, step);
	return sum;
}

int main(int argc, char **argv)
{
	return reduce_main(argc, argv);
}
