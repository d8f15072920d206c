// SPDX-License-Identifier: MIT
/* gomp main|tasks|both: where OpenMP's parallel regions are used. */
#include <filch.h>

#include "harness/marks.h"

static bool in_main, in_tasks;

static long triangle(long n, bool parallel)
{
	long sum = 0;

	if (!parallel)
		return n * (n + 1) / 2;
#pragma omp parallel for reduction(+ : sum)
	for (long i = 1; i <= n; i++)
		sum += i;
	return sum;
}

FILCH_TASK(long, triangles, (int, n))
{
	if (!n)
		return 0;
	FILCH_FUTURE(triangles) rest = filch_spawn(triangles, n - 1);
	long own = triangle(n, in_tasks);
	return own + filch_join(triangles, rest);
}

int main(int argc, char **argv)
{
	in_main = !mode_is("tasks");
	in_tasks = !mode_is("main");
	printf("%ld\n", triangle(100, in_main));
	printf("%ld\n", filch_run(triangles, 20));
	printf("%ld\n", triangle(10, in_main));
}
