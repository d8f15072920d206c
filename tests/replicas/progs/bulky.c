// SPDX-License-Identifier: MIT
/* While SLOW is up, a stream of large results, few of which are live at a time. */
#include <filch.h>

#include "harness/marks.h"

#define SLABS 24

struct slab {
	char bytes[60000];
};

FILCH_TASK(struct slab, slab, (int, number))
{
	usleep(15000);
	return (struct slab){ { (char)number } };
}

FILCH_TASK(int, stack, (int, number))
{
	for (int i = 0; i < SLABS; i++)
		expect(filch_call(slab, i).bytes[0] == i);
	mark("stack");
	return number;
}

FILCH_TASK(int, all)
{
	for (int i = 0; flag_is_up(SLOW); i++)
		expect(filch_call(stack, i) == i);
	return 0;
}

int main(void)
{
	return filch_run(all);
}
