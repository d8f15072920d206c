// SPDX-License-Identifier: MIT
/* spin COUNT MS: that many tasks, each of which keeps a core busy for that long. */
#include <filch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/base.h"

FILCH_TASK(long, spin, (long, index), (long, ms))
{
	uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * MSEC;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		;
	return index;
}

FILCH_TASK(long, spin_all, (long, count), (long, ms))
{
	FILCH_FUTURE(spin) tasks[count];
	long sum = 0;

	for (long i = 0; i < count; i++)
		tasks[i] = filch_spawn(spin, i, ms);
	while (count--)
		sum += filch_join(spin, tasks[count]);
	return sum;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EX_USAGE;
	printf("%ld\n", filch_run(spin_all, strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10)));
	fflush(stdout);
}
