// SPDX-License-Identifier: MIT
/* Loops whose iterations wait, die, fail or print. */
#include <filch.h>

#include "harness/marks.h"

#define CHEAP 3000000

FILCH_REDUCE(long, gated, FILCH_SUM, i)
{
	char gate[32];

	snprintf(gate, sizeof(gate), "gate%d", (int)i);
	mark("start%d", (int)i);
	flag_await(gate);
	/* Long enough to be worth saving. */
	usleep(30000);
	printf("%d\n", (int)i);
	return i * i;
}

/* Two neighbours among cheap iterations, of which the first cannot end before the second starts. */
FILCH_FOR(hidden, i)
{
	if (i == CHEAP - 3)
		flag_await("second");
	if (i == CHEAP - 2)
		flag_raise("second");
}

FILCH_FOR(speak, i)
{
	if (i % 1009 == 0)
		printf("%d\n", (int)i);
	if (i % (CHEAP / 4) == 77)
		die_once(i < CHEAP / 2 ? "early" : "late");
}

FILCH_FOR(crashing, i, (int, salt))
{
	expect(i != CHEAP - 1234);
	(void)salt;
}

FILCH_FOR(failing, i)
{
	if (i == CHEAP - 1234)
		filch_fail("no good");
}

/* The last iteration dies, once it has seen that some of its steps were saved. */
FILCH_REDUCE(long, stepping, FILCH_SUM, i)
{
	int step = 0;

	for (; i == CHEAP - 1 && step < 3000; step++) {
		if (filch_checkpoint(&step, sizeof(step)) && step) {
			mark("restored");
			break;
		}
		usleep(1000);
	}
	if (i == CHEAP - 1)
		die_once("died");
	return 1;
}

FILCH_FOR(endless, i)
{
	if (i == INT64_MIN + CHEAP)
		puts("going");
}

int main(int argc, char **argv)
{
	if (mode_is("gated"))
		printf("%ld\n", filch_reduce(gated, 0, 10, 0));
	if (mode_is("hidden"))
		filch_for(hidden, 0, CHEAP);
	if (mode_is("speak"))
		filch_for(speak, 0, CHEAP);
	if (mode_is("crashing"))
		filch_for(crashing, 0, CHEAP, 5);
	if (mode_is("failing"))
		filch_for(failing, 0, CHEAP);
	if (mode_is("stepping"))
		printf("%ld\n", filch_reduce(stepping, 0, CHEAP, 0));
	if (mode_is("endless"))
		filch_for(endless, INT64_MIN, INT64_MAX);
}
