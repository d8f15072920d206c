// SPDX-License-Identifier: MIT
/* Mutual recursion across two files. A leaf of even() weighs 1, and one of odd() 1000. */
#include "api/parts/parity.h"

#include <stdio.h>

FILCH_TASK(long, weight, (int, depth))
{
	return !depth;
}

FILCH_DEFINE(long, even, (int, depth))
{
	if (!depth)
		return filch_call(weight, depth);
	FILCH_FUTURE(odd) left = filch_spawn(odd, depth - 1);
	long right = filch_call(odd, depth - 1);
	return filch_join(odd, left) + right;
}

int main(void)
{
	printf("%ld\n", filch_run(even, 22));
	printf("%ld\n", filch_run(even, 21));
	printf("%ld\n", filch_run(odd, 21));
}
