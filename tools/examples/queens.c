// SPDX-License-Identifier: MIT
/* Count the ways to place N queens on an N by N board so that none attacks another. */
#include <filch.h>

#include "number.h"
#include "queens.h"

FILCH_TASK(long, queens, (struct board, board))
{
	FILCH_FUTURE(queens) tries[QUEENS_MAX];
	long solutions = 0;
	int n = 0;

	if (!board.vacant)
		return 1;
	for (unsigned int safe = board_safe(board); safe; safe &= safe - 1)
		tries[n++] = filch_spawn(queens, board_place(board, safe));
	while (n--)
		solutions += filch_join(queens, tries[n]);
	return solutions;
}

int main(int argc, char **argv)
{
	int size = number_argument(argc, argv, 1, QUEENS_MAX);

	printf("%ld\n", filch_run(queens, board_empty(size)));
}
