// SPDX-License-Identifier: MIT
/* Tasks on three nodes that print, and wait at gates. */
#include "far.h"

FILCH_TASK(int, inner, (int, lines))
{
	printf("inner begins\n");
	fflush(stdout);
	arrive("inner");
	flag_await("go");
	for (int i = 0; i < lines; i++)
		printf("line %07d\n", i);
	return 0;
}

FILCH_TASK(int, outer, (int, lines))
{
	printf("outer begins\n");
	arrive("outer");
	call_far(inner, lines);
	return printf("outer ends\n");
}

FILCH_TASK(int, tell, (int, lines))
{
	FILCH_FUTURE(outer) far = filch_spawn(outer, lines);

	printf("root begins\n");
	flag_await("inner");
	filch_join(outer, far);
	return printf("root ends\n");
}

int main(int argc, char **argv)
{
	printf("main begins\n");
	filch_run(tell, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0);
	printf("main ends\n");
}
