// SPDX-License-Identifier: MIT
/* A task on another node prints, and then fails. */
#include "far.h"

FILCH_TASK(int, guest, (int, wait_us))
{
	arrive("guest");
	/* Until the root has come to its join. */
	usleep((useconds_t)wait_us);
	printf("last words\n");
	filch_fail("no luck");
}

FILCH_TASK(int, root, (int, wait_us))
{
	printf("root begins\n");
	return call_far(guest, wait_us);
}

int main(void)
{
	return filch_run(root, 200000);
}
