// SPDX-License-Identifier: MIT
/* futures MODE: what may be done with a future, and what may not. */
#include <filch.h>

#include "harness/marks.h"

#define FAN 7

/* Each child's number, and so its result, is different. The joins go in steps of @stride. */
FILCH_TASK(long, fan, (int, depth), (long, number))
{
	FILCH_FUTURE(fan) child[FAN];
	int stride = 1 + (int)(number % (FAN - 1));

	if (!depth)
		return number;
	for (int i = 0; i < FAN; i++)
		child[i] = filch_spawn(fan, depth - 1, number * FAN + i);
	for (int i = 0, at = depth % FAN; i < FAN; i++, at = (at + stride) % FAN)
		expect(filch_join(fan, child[at]) == number * FAN + at);
	return number;
}

/* A window of futures: the oldest is joined as the next is spawned, so one is always open. */
FILCH_TASK(long, window, (long, count))
{
	FILCH_FUTURE(fan) open[FAN];
	long sum = 0;

	for (long i = 0; i < count + FAN; i++) {
		if (i >= FAN)
			sum += filch_join(fan, open[i % FAN]);
		if (i < count)
			open[i % FAN] = filch_spawn(fan, 1, i);
	}
	return sum;
}

FILCH_TASK(void, speak, (int, number))
{
	if (number % 1000 == 999)
		printf("child %d\n", number);
}

FILCH_TASK(void, forget, (int, number))
{
	(void)filch_spawn(speak, number);
}

FILCH_TASK(void, forget_often)
{
	for (int i = 0; i < 3000; i++) {
		filch_call(forget, i);
		if (i % 1000 == 999)
			printf("after %d\n", i);
	}
}

FILCH_TASK(long, twice)
{
	FILCH_FUTURE(fan) future = filch_spawn(fan, 0, 1);
	long first = filch_join(fan, future);

	return first + filch_join(fan, future);
}

/* By the second join, another spawn may have the first one's place. */
FILCH_TASK(long, twice_with_spawn_between)
{
	FILCH_FUTURE(fan) future = filch_spawn(fan, 0, 1);
	long first = filch_join(fan, future);

	(void)filch_spawn(fan, 0, 2);
	return first + filch_join(fan, future);
}

int main(int argc, char **argv)
{
	if (mode_is("shuffle"))
		printf("%ld\n", filch_run(fan, 8, 1));
	if (mode_is("window"))
		printf("%ld\n", filch_run(window, 1000000));
	if (mode_is("forget"))
		filch_run(forget_often);
	if (mode_is("twice"))
		printf("%ld\n", filch_run(twice));
	if (mode_is("twice-between"))
		printf("%ld\n", filch_run(twice_with_spawn_between));
}
