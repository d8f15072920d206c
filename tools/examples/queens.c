// SPDX-License-Identifier: MIT
/* Count the ways to place N queens on an N by N board so that none attacks another. */
#include <filch.h>

#include "number.h"

/* The count for a larger board may overflow a long. */
#define QUEENS_MAX 28

/*
 * Sets of columns are bit masks: those without a queen, those that a diagonal attacks in the
 * next row, and the safe ones there that are still to be tried.
 */
FILCH_TASK(long, queens, (unsigned, vacant), (unsigned, left), (unsigned, right), (unsigned, safe))
{
	if (!safe)
		return !vacant;

	unsigned int queen = safe & -safe;
	unsigned int v = vacant ^ queen, l = (left | queen) << 1, r = (right | queen) >> 1;

	if (safe == queen)
		return filch_call(queens, v, l, r, v & ~(l | r));

	FILCH_FUTURE(queens) elsewhere = filch_spawn(queens, vacant, left, right, safe ^ queen);
	long here = filch_call(queens, v, l, r, v & ~(l | r));

	return here + filch_join(queens, elsewhere);
}

int main(int argc, char **argv)
{
	unsigned int all = (1U << number_argument(argc, argv, 1, QUEENS_MAX)) - 1;

	printf("%ld\n", filch_run(queens, all, 0, 0, all));
}
