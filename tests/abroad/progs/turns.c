// SPDX-License-Identifier: MIT
/* What main does between its runs, on every node. */
#include <time.h>

#include "far.h"

FILCH_TASK(long, step, (long, value), (int, gated))
{
	mark("step");
	if (gated)
		flag_await("go");
	printf("step\n");
	return value + 1;
}

FILCH_TASK(int, asks, (int, unused))
{
	return unused + filch_is_lead();
}

static void with_a_part(void)
{
	filch_run(step, 1, true);
	if (filch_is_lead()) {
		printf("the lead's part\n");
		mark("part");
		flag_await("part-ends");
		mark("effect");
	}
	printf("every node\n");
	filch_run(step, 2, false);
	mark("waits");
	flag_await("exit");
	printf("the end\n");
}

int main(int argc, char **argv)
{
	long value;

	if (mode_is("part")) {
		with_a_part();
	} else if (mode_is("astray")) {
		filch_run(step, getenv("ODD") ? 1 : 2, true);
	} else if (mode_is("early")) {
		filch_run(step, 1, false);
		if (getenv("ODD"))
			return 9;
		filch_run(step, 2, true);
	} else if (mode_is("status")) {
		filch_run(step, 1, true);
		return filch_is_lead() ? 3 : 0;
	} else if (mode_is("task")) {
		filch_run(asks, 0);
	} else {
		value = filch_once((long)getpid() * 1000);
		for (int i = 0; i < 50; i++)
			value = filch_run(step, value, i == 49);
		mark("value %ld", value);
	}
}
