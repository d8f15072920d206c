/* SPDX-License-Identifier: MIT */
/* What searches.c, on the host, and actors/searches.c, in the guests, go through together. */
#ifndef TESTS_MODULE_MISHAPS_H
#define TESTS_MODULE_MISHAPS_H

/* Where no guest panics. Where one does, the lease is an hour. */
#define MISHAP_LEASE_S 4

/* The mishap's index, the guest that gives the cue, and its name. */
#define MISHAP_CUE "%d-%d-%s"

static const struct mishap {
	enum {
		PAUSE,
		CUT,
		PANIC
	} kind;
	int victim, first; /* guests */
} mishaps[] = {
	{ PAUSE, .victim = 2, .first = 1 }, { PAUSE, .victim = 1, .first = 1 },
	{ CUT, .victim = 2, .first = 1 },   { PANIC, .victim = 2, .first = 1 },
	{ PANIC, .victim = 2, .first = 2 },
};

#endif
