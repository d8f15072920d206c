// SPDX-License-Identifier: MIT
/* A task dies after a long child, and asks for it again with other bytes in the padding. */
#include <filch.h>

#include "harness/marks.h"

struct holes {
	struct {
		char small;
		long wide;
	} row[8];
};

/* Leave this process's own litter where the arguments will be put together. */
__attribute__((noinline)) static void litter_stack(void)
{
	volatile char junk[8192];

	for (size_t i = 0; i < sizeof(junk); i++)
		junk[i] = (char)getpid();
}

FILCH_TASK(long, child, (char, first), (struct holes, holes))
{
	mark("child");
	usleep(50000);
	return first + holes.row[7].small + holes.row[7].wide;
}

FILCH_TASK(long, parent)
{
	struct holes holes;
	long result;

	memset(&holes, getpid(), sizeof(holes));
	for (int i = 0; i < 8; i++) {
		holes.row[i].small = 10;
		holes.row[i].wide = 100;
	}
	result = filch_call(child, 1, holes);
	die_once("died");
	return result;
}

FILCH_TASK(long, root)
{
	litter_stack();
	return filch_call(parent);
}

int main(void)
{
	printf("%ld\n", filch_run(root));
}
