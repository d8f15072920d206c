// SPDX-License-Identifier: MIT
/* One long task, and so nothing to save, while SLOW is up. */
#include <filch.h>

#include "harness/marks.h"

FILCH_TASK(int, idle)
{
	while (flag_is_up(SLOW))
		usleep(10000);
	return 0;
}

int main(void)
{
	return filch_run(idle);
}
