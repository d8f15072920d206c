// SPDX-License-Identifier: MIT
/* A chain of tasks that print, each on another node than its parent. */
#include "far.h"

FILCH_TASK(int, stroke, (int, left))
{
	char name[32];

	snprintf(name, sizeof(name), "stroke%d", left);
	flag_raise(name);
	printf("%d\n", left);
	if (!left)
		return 0;
	FILCH_FUTURE(stroke) far = filch_spawn(stroke, left - 1);
	snprintf(name, sizeof(name), "stroke%d", left - 1);
	flag_await(name);
	return filch_join(stroke, far);
}

int main(int argc, char **argv)
{
	return filch_run(stroke, (int)strtol(argv[argc - 1], NULL, 10));
}
