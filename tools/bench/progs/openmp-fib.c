// SPDX-License-Identifier: MIT
#include "examples/number.h"

static long fib(int n)
{
	long a, b;

	if (n < 2)
		return n;
#pragma omp task shared(a)
	a = fib(n - 1);
	b = fib(n - 2);
#pragma omp taskwait
	return a + b;
}

int main(int argc, char **argv)
{
	int n = number_argument(argc, argv, 0, 92);

#pragma omp parallel
#pragma omp single
	printf("%ld\n", fib(n));
}
