// SPDX-License-Identifier: MIT
#include "examples/number.h"

static inline long queens(unsigned int vacant, unsigned int left, unsigned int right)
{
	long solutions = 0;

	if (!vacant)
		return 1;
	for (unsigned int safe = vacant & ~(left | right); safe; safe &= safe - 1) {
		unsigned int queen = safe & -safe;

		solutions += queens(vacant ^ queen, (left | queen) << 1, (right | queen) >> 1);
	}
	return solutions;
}

int main(int argc, char **argv)
{
	printf("%ld\n", queens((1U << number_argument(argc, argv, 1, 28)) - 1, 0, 0));
}
