// SPDX-License-Identifier: MIT
/* Two long tasks, which dawdle while SLOW is up. Each marks every step that it takes. */
#include <filch.h>

#include "harness/marks.h"

#define STEPS 2000

FILCH_TASK(int, climb, (int, who))
{
	int step = 0;

	for (; step < STEPS; step++) {
		if (filch_checkpoint(&step, sizeof(step)))
			mark("restored");
		if (!step)
			mark("from the start");
		printf("%d %d\n", who, step);
		if (flag_is_up(SLOW)) {
			mark("step of %d", who);
			usleep(10000);
		}
	}
	return step;
}

FILCH_TASK(int, both)
{
	FILCH_FUTURE(climb) other = filch_spawn(climb, 1);
	int steps = filch_call(climb, 0);

	return steps + filch_join(climb, other);
}

/* Calls filch_checkpoint() once, and so owes a state that it never gives. */
FILCH_TASK(int, stuck)
{
	int state = 7;

	filch_checkpoint(&state, sizeof(state));
	mark("stuck");
	while (flag_is_up(SLOW))
		usleep(1000);
	return state;
}

int main(int argc, char **argv)
{
	if (mode_is("main")) {
		filch_run(climb, 0);
		while (flag_is_up("main is slow"))
			usleep(1000);
	} else {
		printf("%d\n", mode_is("stuck") ? filch_run(stuck) : filch_run(both));
	}
}
