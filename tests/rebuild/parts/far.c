// SPDX-License-Identifier: MIT
/* The part of graph.c that is in another file, or in a shared object. */
#include "graph.h"

FILCH_TASK(int, farther, (int, n))
{
	return n;
}

FILCH_DEFINE(int, far, (int, n))
{
	return filch_call(farther, n);
}
