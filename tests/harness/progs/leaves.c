// SPDX-License-Identifier: MIT
/* See harness/leaves.h. */
#include "harness/leaves.h"

#include <filch.h>
#include <time.h>

#include "harness/marks.h"

static time_t born;

/* The leaves of halves grow ever slower, so that they do not run out on a loaded machine. */
static useconds_t slow_us(void)
{
	return LEAF_MS * (useconds_t)(1000 + (born ? 500 * (time(NULL) - born) : 0));
}

FILCH_TASK(int, leaf, (int, number))
{
	mark("start %d", number);
	usleep(flag_is_up(SLOW) || getenv(LEAVES_LAGGARD) ? slow_us() : 200);
	printf("leaf %d\n", number);
	mark("end %d", number);
	return number;
}

FILCH_TASK(int, all)
{
	FILCH_FUTURE(leaf) leaves[LEAVES];
	int sum = 0;

	for (int i = 0; i < LEAVES; i++)
		leaves[i] = filch_spawn(leaf, i);
	for (int i = 0; i < LEAVES; i++)
		sum += filch_join(leaf, leaves[i]);
	return sum;
}

FILCH_TASK(int, halves, (int, from), (int, to))
{
	int middle = (from + to) / 2, sum;

	if (to - from == 1)
		return filch_call(leaf, from);
	FILCH_FUTURE(halves) upper = filch_spawn(halves, middle, to);
	sum = filch_call(halves, from, middle);
	return sum + filch_join(halves, upper);
}

int main(int argc, char **argv)
{
	born = mode_is("halves") ? time(NULL) : 0;
	printf("sum %d\n", mode_is("halves") ? filch_run(halves, 0, LEAVES) : filch_run(all));
}
