// SPDX-License-Identifier: MIT
/*
 * Sums LEAVES tasks, which dawdle while $GATE exists. What it reads depends on the node, through
 * things that filch does not compare: main reads $IN_MAIN, and tasks read $IN_TASKS while the file
 * "read" is in their working folder. They fail if $CRASH is set.
 */
#include <filch.h>

#include "harness/marks.h"

#define LEAVES 2000

static void look_at(const char *name)
{
	FILE *file = name ? fopen(name, "r") : NULL;

	if (file)
		fclose(file);
}

FILCH_TASK(int, leaf, (int, number))
{
	if (flag_is_up("read")) {
		look_at(getenv("IN_TASKS"));
		mark("read");
	}
	if (getenv("CRASH"))
		filch_fail("as was asked");
	usleep(flag_is_up(getenv("GATE") ?: SLOW) ? 30000 : 200);
	mark("leaf");
	return number;
}

FILCH_TASK(int, range, (int, from), (int, count))
{
	FILCH_FUTURE(range) low;
	int high;

	if (count == 1)
		return filch_call(leaf, from);
	low = filch_spawn(range, from, count / 2);
	high = filch_call(range, from + count / 2, count - count / 2);
	return filch_join(range, low) + high;
}

int main(void)
{
	const char *status = getenv("STATUS");

	look_at(getenv("IN_MAIN"));
	printf("sum %d\n", filch_run(range, 0, LEAVES));
	return status ? (int)strtol(status, NULL, 10) : 0;
}
