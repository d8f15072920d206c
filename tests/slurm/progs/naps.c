// SPDX-License-Identifier: MIT
/*
 * naps MODE [WORD...]: print the words, then a line from each of 40 tasks, then their sum. The
 * tasks from the 20th on wait while the file "hold" exists. Each notes its start and its end in
 * the file "marks", with its machine.
 *
 * MODE is the exit status, or: "fail", a task calls filch_fail(); "crash", main aborts; "killed",
 * main is killed; "usage", main returns 2 without calling filch.
 */
#include <filch.h>

#include "harness/marks.h"

#define NAPS 40

static bool failing;

FILCH_TASK(int, nap, (int, number))
{
	char host[64] = "";

	gethostname(host, sizeof(host) - 1);
	mark("start %d %s", number, host);
	usleep(50000);
	while (number >= NAPS / 2 && flag_is_up("hold"))
		usleep(50000);
	if (failing && number == NAPS / 2)
		filch_fail("no sleep");
	printf("nap %d\n", number);
	mark("end %d %s", number, host);
	return number;
}

FILCH_TASK(int, some, (int, from), (int, count))
{
	FILCH_FUTURE(nap) naps[NAPS];
	int sum = 0;

	for (int i = 0; i < count; i++)
		naps[i] = filch_spawn(nap, from + i);
	for (int i = 0; i < count; i++)
		sum += filch_join(nap, naps[i]);
	return sum;
}

FILCH_TASK(int, all)
{
	int sum = filch_call(some, 0, NAPS / 2);

	return sum + filch_call(some, NAPS / 2, NAPS / 2);
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		printf("[%s]\n", argv[i]);
	if (argc < 2 || mode_is("usage"))
		return 2;
	if (mode_is("crash"))
		abort();
	if (mode_is("killed"))
		raise(SIGKILL);
	failing = mode_is("fail");
	printf("sum %d\n", filch_run(all));
	return (int)strtol(argv[1], NULL, 10);
}
