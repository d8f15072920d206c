// SPDX-License-Identifier: MIT
#include "examples/number.h"
#include "examples/queens.h"

static inline long queens(struct board board)
{
	long solutions = 0;

	if (!board.vacant)
		return 1;
	for (unsigned int safe = board_safe(board); safe; safe &= safe - 1)
		solutions += queens(board_place(board, safe));
	return solutions;
}

int main(int argc, char **argv)
{
	printf("%ld\n", queens(board_empty(number_argument(argc, argv, 1, QUEENS_MAX))));
}
