// SPDX-License-Identifier: MIT
/* The Nth Fibonacci number, the slow way: nearly all of its time is the cost of a task. */
#include <filch.h>

#include "number.h"

/* The next one overflows a long. */
#define FIB_MAX 92

FILCH_TASK(long, fib, (int, n))
{
	if (n < 2)
		return n;
	FILCH_FUTURE(fib) a = filch_spawn(fib, n - 1);
	long b = filch_call(fib, n - 2);
	return filch_join(fib, a) + b;
}

int main(int argc, char **argv)
{
	int n = number_argument(argc, argv, 0, FIB_MAX);

	printf("%ld\n", filch_run(fib, n));
}
