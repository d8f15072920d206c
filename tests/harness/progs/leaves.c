// SPDX-License-Identifier: MIT
/* See harness/leaves.h. */
#include "harness/leaves.h"

#include <filch.h>

#include "harness/marks.h"

FILCH_TASK(int, leaf, (int, number))
{
	mark("start %d", number);
	usleep(flag_is_up(SLOW) ? LEAF_MS * 1000 : 200);
	printf("leaf %d\n", number);
	mark("end %d", number);
	return number;
}

FILCH_TASK(int, all)
{
	FILCH_FUTURE(leaf) leaves[LEAVES];
	int sum = 0;

	for (int i = 0; i < LEAVES; i++)
		leaves[i] = filch_spawn(leaf, i);
	for (int i = 0; i < LEAVES; i++)
		sum += filch_join(leaf, leaves[i]);
	return sum;
}

int main(void)
{
	printf("sum %d\n", filch_run(all));
}
