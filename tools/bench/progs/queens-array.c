// SPDX-License-Identifier: MIT
/* Queens in the form that keeps a future for each square of a row. */
#include <filch.h>

#include "examples/number.h"

FILCH_TASK(long, queens, (unsigned, vacant), (unsigned, left), (unsigned, right))
{
	FILCH_FUTURE(queens) tries[28];
	long solutions = 0;
	int n = 0;

	if (!vacant)
		return 1;
	for (unsigned int safe = vacant & ~(left | right); safe; safe &= safe - 1) {
		unsigned int queen = safe & -safe;

		tries[n++] = filch_spawn(queens, vacant ^ queen, (left | queen) << 1,
					 (right | queen) >> 1);
	}
	while (n--)
		solutions += filch_join(queens, tries[n]);
	return solutions;
}

int main(int argc, char **argv)
{
	printf("%ld\n", filch_run(queens, (1U << number_argument(argc, argv, 1, 28)) - 1, 0, 0));
}
