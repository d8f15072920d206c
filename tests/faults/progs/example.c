// SPDX-License-Identifier: MIT
/*
 * The task tree of the worked example of recovery by work stealing, for four workers.
 * The test decides who steals what: every task waits for a flag before it lets its worker
 * go, so at each spawn at most one worker is free.
 */
#include <filch.h>

#include "harness/marks.h"

/* Long enough to be worth saving. */
#define WORK_US 30000

FILCH_TASK(char, task17)
{
	mark("17");
	usleep(WORK_US);
	return 'E';
}

FILCH_TASK(char, task13)
{
	char result;

	mark("13");
	result = filch_join(task17, filch_spawn(task17));
	mark("13 has %c", result);
	flag_await("end 13");
	mark("13 ends");
	return result;
}

FILCH_TASK(char, task3)
{
	mark("3");
	flag_await("spawn 13");
	FILCH_FUTURE(task13) child = filch_spawn(task13);
	mark("3 spawned");
	flag_await("join 13");
	return filch_join(task13, child);
}

FILCH_TASK(char, task11)
{
	mark("11");
	usleep(WORK_US);
	return 'D';
}

FILCH_TASK(char, task1)
{
	char result;

	mark("1");
	flag_await("spawn 11");
	FILCH_FUTURE(task11) child = filch_spawn(task11);
	flag_await("join 11");
	result = filch_join(task11, child);
	mark("1 has %c", result);
	return result;
}

FILCH_TASK(void, park, (int, worker))
{
	mark("park %d", worker);
	flag_await(worker == 2 ? "free 2" : "free 3");
}

FILCH_TASK(void, root)
{
	mark("root");
	FILCH_FUTURE(task1) one = filch_spawn(task1);
	(void)filch_spawn(park, 2);
	(void)filch_spawn(park, 3);
	flag_await("spawn 3");
	FILCH_FUTURE(task3) three = filch_spawn(task3);
	flag_await("join 3");
	putchar(filch_join(task1, one));
	putchar(filch_join(task3, three));
}

int main(void)
{
	filch_run(root);
	putchar('\n');
}
