// SPDX-License-Identifier: MIT
/* A batch of items, some of which go wrong while a flag of that name is up. */
#include <filch.h>

#include "harness/marks.h"

#define ITEMS 12

FILCH_TASK(int, item, (int, i))
{
	mark("item %d", i);
	usleep(20000);
	if ((i == 3 || i == 9) && flag_is_up("fail"))
		filch_fail("row %d has no %s\n", i, "price");
	if (i == 7 && flag_is_up("crash"))
		abort();
	if (i == 5 && flag_is_up("hang"))
		flag_await("never");
	while (i == 6 && flag_is_up("spin"))
		;
	return i;
}

FILCH_TASK(int, group, (int, from))
{
	FILCH_FUTURE(item) futures[ITEMS / 3];
	int sum = 0;

	for (int i = 0; i < ITEMS / 3; i++)
		futures[i] = filch_spawn(item, from + i);
	for (int i = 0; i < ITEMS / 3; i++)
		sum += filch_join(item, futures[i]);
	mark("summed %d", from);
	return sum;
}

FILCH_TASK(int, batch)
{
	FILCH_FUTURE(group) first = filch_spawn(group, 0), second = filch_spawn(group, ITEMS / 3);
	int sum = filch_call(group, 2 * ITEMS / 3);

	return sum + filch_join(group, first) + filch_join(group, second);
}

FILCH_TASK(long, range, (long, from), (long, count))
{
	if (count == 1 && (from == 700001 || from == 900001))
		filch_fail("%ld is unlucky", from);
	if (count == 1)
		return from;
	FILCH_FUTURE(range) upper = filch_spawn(range, from + count / 2, count / 2);
	long sum = filch_call(range, from, count / 2);

	return sum + filch_join(range, upper);
}

/* Lasts longer than the limit, in children that do not. */
FILCH_TASK(int, patient)
{
	int sum = 0;

	for (int i = 0; i < 75; i++)
		sum += filch_call(item, 1);
	return sum;
}

FILCH_TASK(void, broken)
{
	filch_fail("it is broken");
}

/* Each leaf stops at a failed child, and so keeps a stack. */
FILCH_TASK(void, crowd, (int, from), (int, count))
{
	if (count == 1) {
		filch_call(broken);
		return;
	}
	FILCH_FUTURE(crowd) upper = filch_spawn(crowd, from + count / 2, count / 2);
	filch_call(crowd, from, count / 2);
	filch_join(crowd, upper);
}

int main(int argc, char **argv)
{
	if (mode_is("main")) {
		puts("so far");
		filch_fail("no file named %s", "input");
	} else if (mode_is("tiny")) {
		filch_run(range, 0, 1 << 20);
	} else if (mode_is("patient")) {
		printf("%d\n", filch_run(patient));
	} else if (mode_is("try")) {
		printf("status %d\n", filch_try_run(item, NULL, 3));
		printf("%d\n", filch_run(item, 4));
	} else if (mode_is("try-twice")) {
		printf("status %d\n", filch_try_run(range, NULL, 700001, 1));
		printf("status %d\n", filch_try_run(range, NULL, 900001, 1));
	} else if (mode_is("crowd")) {
		filch_run(crowd, 0, 1 << 15);
	} else {
		printf("%d\n", filch_run(batch));
	}
}
