// SPDX-License-Identifier: MIT
#include "examples/number.h"

static long queens(unsigned int vacant, unsigned int left, unsigned int right, unsigned int safe)
{
	unsigned int queen = safe & -safe;
	unsigned int v = vacant ^ queen, l = (left | queen) << 1, r = (right | queen) >> 1;
	long here, elsewhere = 0;

	if (!safe)
		return !vacant;
	if (safe != queen) {
#pragma omp task shared(elsewhere)
		elsewhere = queens(vacant, left, right, safe ^ queen);
	}
	here = queens(v, l, r, v & ~(l | r));
#pragma omp taskwait
	return here + elsewhere;
}

int main(int argc, char **argv)
{
	unsigned int all = (1U << number_argument(argc, argv, 1, 28)) - 1;

#pragma omp parallel
#pragma omp single
	printf("%ld\n", queens(all, 0, 0, all));
}
