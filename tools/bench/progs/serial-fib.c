// SPDX-License-Identifier: MIT
#include "examples/number.h"

static inline long fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

int main(int argc, char **argv)
{
	printf("%ld\n", fib(number_argument(argc, argv, 0, 92)));
}
