// SPDX-License-Identifier: MIT
/* extremes wide|deep|hoard N: N spawns from one parent, N levels, or N futures never joined. */
#include <filch.h>

#include "harness/marks.h"

FILCH_TASK(long, leaf, (long, number))
{
	if (number == 600000 && flag_is_up("fragile"))
		die_once("died");
	return number;
}

FILCH_TASK(long, wide, (long, count))
{
	FILCH_FUTURE(leaf) *leaves = calloc(count, sizeof(*leaves));
	long sum = 0;

	for (long i = 0; i < count; i++)
		leaves[i] = filch_spawn(leaf, i);
	for (long i = 0; i < count; i++)
		sum += filch_join(leaf, leaves[i]);
	free(leaves);
	return sum;
}

FILCH_TASK(long, deep, (long, levels))
{
	/* A frame of some size, which the compiler cannot turn into a loop. */
	volatile char frame[512] = { 1 };

	if (!levels)
		return filch_call(leaf, 600000) - 600000;
	if (levels % 2)
		return filch_call(deep, levels - 1) + frame[0];
	return filch_join(deep, filch_spawn(deep, levels - 1)) + frame[0];
}

FILCH_TASK(long, hoard, (long, count))
{
	for (long i = 0; i < count; i++)
		(void)filch_spawn(leaf, i);
	return count;
}

int main(int argc, char **argv)
{
	long n;

	expect(argc == 3);
	n = strtol(argv[2], NULL, 10);
	if (mode_is("wide"))
		printf("%ld\n", filch_run(wide, n));
	if (mode_is("deep"))
		printf("%ld\n", filch_run(deep, n));
	if (mode_is("hoard"))
		printf("%ld\n", filch_run(hoard, n));
}
