// SPDX-License-Identifier: MIT
/* A task on another node whose output begins with that of a saved child. */
#include "far.h"

FILCH_TASK(int, child, (int, us))
{
	mark("child");
	usleep((useconds_t)us);
	return printf("child\n");
}

FILCH_TASK(int, guest, (int, us))
{
	arrive("guest");
	filch_call(child, us);
	printf("guest\n");
	fflush(stdout);
	flag_await("go");
	return printf("guest ends\n");
}

FILCH_TASK(int, root, (int, us))
{
	return call_far(guest, us);
}

int main(void)
{
	filch_run(root, 100000);
}
