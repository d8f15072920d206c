// SPDX-License-Identifier: MIT
#include "examples/number.h"
#include "examples/queens.h"

static long queens(struct board board)
{
	long tries[QUEENS_MAX], solutions = 0;
	int n = 0;

	if (!board.vacant)
		return 1;
	for (unsigned int safe = board_safe(board); safe; safe &= safe - 1, n++) {
#pragma omp task shared(tries)
		tries[n] = queens(board_place(board, safe));
	}
#pragma omp taskwait
	while (n--)
		solutions += tries[n];
	return solutions;
}

int main(int argc, char **argv)
{
	int size = number_argument(argc, argv, 1, QUEENS_MAX);

#pragma omp parallel
#pragma omp single
	printf("%ld\n", queens(board_empty(size)));
}
