// SPDX-License-Identifier: MIT
/* The other file of progs/parity.c. */
#include "parity.h"

/* That file has a task of this name too, with the same argument. */
FILCH_TASK(long, weight, (int, depth))
{
	return depth ? 0 : 1000;
}

FILCH_DEFINE(long, odd, (int, depth))
{
	if (!depth)
		return filch_call(weight, depth);
	FILCH_FUTURE(even) left = filch_spawn(even, depth - 1);
	long right = filch_call(even, depth - 1);
	return filch_join(even, left) + right;
}
