// SPDX-License-Identifier: MIT
#include "reduce.h"

#include <filch.h>

FILCH_REDUCE(uint64_t, evens, FILCH_SUM, i)
{
	return even(i);
}

FILCH_REDUCE(uint64_t, unevens, FILCH_SUM, i, (int64_t, n))
{
	return uneven(i, n);
}

FILCH_REDUCE(double, reals, FILCH_SUM, i, (double, step))
{
	return real(i, step);
}

static uint64_t sum_even(int64_t n)
{
	return filch_reduce(evens, 0, n, 0);
}

static uint64_t sum_uneven(int64_t n)
{
	return filch_reduce(unevens, 0, n, 0, n);
}

static double sum_real(int64_t n, double step)
{
	return filch_reduce(reals, 0, n, 0, step);
}

int main(int argc, char **argv)
{
	return reduce_main(argc, argv);
}
