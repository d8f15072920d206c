// SPDX-License-Identifier: MIT
/* Draws values in main, and uses them in tasks. */
#include <filch.h>
#include <sys/random.h>

#include "harness/marks.h"

static unsigned long seed;

static unsigned long draw(void)
{
	unsigned long value;

	expect(getrandom(&value, sizeof(value), 0) == sizeof(value));
	return value;
}

static filch_blob draw_blob(void)
{
	unsigned long value = draw();

	return filch_blob_from(&value, sizeof(value));
}

FILCH_TASK(unsigned long, use_seed, (int, run))
{
	mark("run %d", run);
	while (run == 2 && flag_is_up(SLOW))
		usleep(1000);
	return seed;
}

FILCH_TASK(unsigned long, draw_in_task)
{
	return filch_once(draw());
}

int main(int argc, char **argv)
{
	unsigned long first;
	filch_blob blob;

	if (mode_is("task"))
		filch_run(draw_in_task);
	first = seed = filch_once(draw());
	expect(filch_run(use_seed, 1) == seed);
	seed = filch_once(draw());
	blob = filch_once(draw_blob());
	expect(seed != first);
	printf("%lx %lx %lx\n", first, seed, *(const unsigned long *)filch_blob_data(blob));
	fflush(stdout);
	expect(filch_run(use_seed, 2) == seed);
}
