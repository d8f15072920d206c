/* SPDX-License-Identifier: MIT */
/*
 * A chain of tasks, A to E, on the nodes 0 to 4. Each has finished a small child, a to e, and waits
 * at a flag before it joins the next.
 */
#ifndef TESTS_CLUSTER_CHAIN_H
#define TESTS_CLUSTER_CHAIN_H

#include <ctype.h>

#include "play.h"

#define LINKS 5
#define CHAIN                                                                               \
	PLAY("A +B -a ?A =B", "B +C -b ?B =C", "C +D -c ?C =D", "D +E -d ?D =E", "E -e ?E", \
	     "a ?w", "b ?w", "c ?w", "d ?w", "e ?w")
#define CHAIN_RESULT "A(a B(b C(c D(d E(e)))))\n"
#define BIG "A B C D E"
#define SMALL "a b c d e"

static inline void chain_start(struct nodes *all)
{
	for (int link = 'A'; link < 'A' + LINKS; link++)
		place(all, xformat("%c at w", tolower(link)));
	/* Only a task that lives across a tick is saved, and a tick can be late. */
	await_time(now_ns() + 150 * MSEC);
	flag_raise("w");
	for (int link = 'A'; link < 'A' + LINKS; link++)
		marker(xformat("%c at %c", link, link));
	settle();
}

/* From the top down, twins ask for orphans that still run. From the bottom up, those end first. */
#define TWINS_FIRST "ABCDE"
#define ORPHANS_FIRST "EDCBA"

static inline void chain_open(const char *order)
{
	for (; *order; order++) {
		flag_raise(xformat("%c", *order));
		await_time(now_ns() + 40 * MSEC);
	}
}

static inline void chain_finish(struct nodes *all, const char *order)
{
	chain_open(order);
	CHECK_NODES_PRINT(all, CHAIN_RESULT);
}

#endif
