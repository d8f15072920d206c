/* SPDX-License-Identifier: MIT */
/* A chessboard that is filled with queens row by row. A set of columns is a bit mask. */
#ifndef EXAMPLES_QUEENS_H
#define EXAMPLES_QUEENS_H

/* The count for a larger board may overflow a long. */
#define QUEENS_MAX 28

struct board {
	unsigned int vacant;	  /* columns without a queen */
	unsigned int left, right; /* squares of the next row that a diagonal attacks */
};

static inline struct board board_empty(int size)
{
	return (struct board){ .vacant = (1U << size) - 1 };
}

static inline unsigned int board_safe(struct board board)
{
	return board.vacant & ~(board.left | board.right);
}

/* Put a queen on the lowest of @squares. */
static inline struct board board_place(struct board board, unsigned int squares)
{
	unsigned int queen = squares & -squares;

	return (struct board){ board.vacant ^ queen, (board.left | queen) << 1,
			       (board.right | queen) >> 1 };
}

#endif
