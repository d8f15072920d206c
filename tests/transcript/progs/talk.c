// SPDX-License-Identifier: MIT
/* talk MODE [FILE]: a line from main, one from a task, and one from main again. */
#include <filch.h>
#include <sys/wait.h>

#include "harness/marks.h"

#define FLOOD_LINES 100000

FILCH_TASK(int, speak, (int, lines))
{
	for (int i = 0; i < lines; i++)
		printf("%063d\n", i);
	puts("task");
	while (flag_is_up(SLOW))
		usleep(1000);
	return 0;
}

static bool late;

static void say_handler(void)
{
	puts("handler");
}

static void __attribute__((destructor)) say_destructor(void)
{
	if (late)
		puts("destructor");
}

int main(int argc, char **argv)
{
	late = mode_is("late");
	if (late)
		atexit(say_handler);
	if (mode_is("deaf"))
		signal(SIGPIPE, SIG_IGN);
	puts("before");
	if (mode_is("setenv"))
		setenv("FILCH_STDOUT", argv[2], 1);
	if (mode_is("unsetenv"))
		setenv("FILCH_STDOUT", "", 1);
	if (mode_is("early"))
		return 2;
	if (mode_is("early-crash") && !fflush(stdout))
		abort();
	expect(wait(NULL) < 0);
	filch_run(speak, mode_is("flood") || mode_is("deaf") ? FLOOD_LINES : 0);
	mark("ran");
	puts("after");
	if (mode_is("pause"))
		flag_await("go");
	if (mode_is("crash") && !fflush(stdout))
		abort();
	if (mode_is("_exit") && !fflush(stdout))
		_exit(3);
}
