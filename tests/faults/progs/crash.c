// SPDX-License-Identifier: MIT
/* crash MODE: tasks that crash for as long as the flag "broken" is up. */
#include <filch.h>

#include "harness/marks.h"

static volatile int *volatile nowhere;
static bool spawning, aborting, exiting;

__attribute__((noinline)) static void misbehave(void)
{
	mark("try");
	if (aborting)
		abort();
	if (exiting)
		exit(0);
	*nowhere = 1;
}

FILCH_TASK(int, culprit, (int, a), (long, b))
{
	if (flag_is_up("broken") ||
	    (flag_is_up("flaky") && (flag_raise("once") || flag_raise("twice"))))
		misbehave();
	if (flag_is_up(SLOW)) {
		mark("waiting");
		pause();
	}
	return a + (int)b;
}

FILCH_TASK(int, bystander, (int, number))
{
	return number;
}

FILCH_TASK(int, groundwork)
{
	mark("groundwork");
	usleep(30000);
	return 1000;
}

FILCH_TASK(int, middle, (double, x))
{
	FILCH_FUTURE(bystander) before = filch_spawn(bystander, 10);
	int sum = (int)x;

	if (spawning) {
		FILCH_FUTURE(culprit) future = filch_spawn(culprit, 1, -2);
		FILCH_FUTURE(bystander) after = filch_spawn(bystander, 0);

		sum += filch_join(culprit, future);
		sum += filch_join(bystander, after);
	} else {
		sum += filch_call(culprit, 1, -2);
	}
	return sum + filch_join(bystander, before);
}

FILCH_TASK(int, root, (unsigned int, n))
{
	int sum = filch_call(groundwork);

	return sum + filch_call(middle, n + 0.5);
}

/* One leaf of a million crashes, deep in quick code. */
FILCH_TASK(long, range, (long, from), (long, count))
{
	if (count == 1 && from == 700001)
		misbehave();
	if (count == 1)
		return 1;
	FILCH_FUTURE(range) left = filch_spawn(range, from, count / 2);
	long right = filch_call(range, from + count / 2, count / 2);
	return filch_join(range, left) + right;
}

int main(int argc, char **argv)
{
	spawning = mode_is("spawned");
	aborting = mode_is("abort");
	exiting = mode_is("exit");
	printf("%ld\n", mode_is("tiny") ? filch_run(range, 0, 1 << 20) : filch_run(root, 7));
}
