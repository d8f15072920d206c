/* SPDX-License-Identifier: MIT */
/*
 * The program `leaves` spawns LEAVES tasks and joins them in order. Each marks its number as
 * it starts and as it ends, and prints a line. They take LEAF_MS while SLOW is up. `leaves halves`
 * hangs the same leaves on a binary tree.
 */
#ifndef TESTS_HARNESS_LEAVES_H
#define TESTS_HARNESS_LEAVES_H

#define LEAVES 2000
#define LEAF_MS 30
/* On a node with this variable they always take that long. */
#define LEAVES_LAGGARD "LAGGARD"

char *leaves_output(void);

struct leaf_runs {
	unsigned int started[LEAVES], ended[LEAVES];
	unsigned int starts, ends;
};

/* What the marks say so far. */
struct leaf_runs leaf_runs(void);

/* How many of the leaves that had ended at the time of @before have been started since. */
unsigned int leaves_redone(const struct leaf_runs *before);

#endif
