// SPDX-License-Identifier: MIT
/* A job with a bug in one of two branches, whose root can be held before its end. */
#include <filch.h>

#include "harness/marks.h"

#ifndef LEAF
#define LEAF 1
#endif
#ifndef BRANCH
#define BRANCH filch_call(leaf)
#endif

/* Long enough to be saved. */
static void work(const char *name)
{
	mark("%s", name);
	usleep(100000);
}

FILCH_TASK(int, leaf)
{
	work("leaf");
	return LEAF;
}

FILCH_TASK(int, branch)
{
	work("branch");
	return BRANCH;
}

FILCH_TASK(int, sound)
{
	work("sound");
	return 100;
}

FILCH_TASK(void, root)
{
	int sum;

	mark("root");
	while (flag_is_up("early"))
		usleep(1000);
	sum = filch_call(sound);
	sum += filch_call(branch);
	mark("end");
	/* The driver has the results before it shows this. */
	printf("%d\n", sum);
	fflush(stdout);
	while (flag_is_up(SLOW))
		usleep(1000);
}

int main(void)
{
	filch_run(root);
	return 0;
}
