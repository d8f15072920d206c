// SPDX-License-Identifier: MIT
/* stream MODE: output that is large, or that is watched while the job runs. */
#include <filch.h>

#include "harness/marks.h"

#define SHARE_MAX 500000

/* The numbers from @from, one a line. The last task's share is the largest, 4 MB. */
FILCH_TASK(void, count, (long, from), (long, lines))
{
	if (lines > SHARE_MAX) {
		FILCH_FUTURE(count) rest = filch_spawn(count, from + lines / 4, lines - lines / 4);

		filch_call(count, from, lines / 4);
		filch_join(count, rest);
		return;
	}
	for (long i = from; i < from + lines; i++) {
		printf("%07ld\n", i);
		if (i == 1234567)
			die_once("died");
	}
}

FILCH_TASK(void, later)
{
	puts("later");
	fflush(stdout);
	mark("later");
}

FILCH_TASK(void, sooner)
{
	puts("sooner");
	fflush(stdout);
	flag_await("go");
}

FILCH_TASK(void, watched)
{
	FILCH_FUTURE(later) future = filch_spawn(later);

	filch_call(sooner);
	filch_join(later, future);
	flag_await("end");
}

FILCH_TASK(void, fickle)
{
	printf("pid %d\n", getpid());
	fflush(stdout);
	mark("fickle");
	flag_await("go");
}

int main(int argc, char **argv)
{
	if (mode_is("large"))
		filch_run(count, 0, 3000000);
	if (mode_is("watched"))
		filch_run(watched);
	if (mode_is("fickle"))
		filch_run(fickle);
}
