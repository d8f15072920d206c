// SPDX-License-Identifier: MIT
/* A program that calls exit() in the middle of a run. */
#include <pthread.h>
#include <signal.h>

#include "far.h"

FILCH_TASK(int, guest, (int, value))
{
	arrive("guest");
	flag_await("go");
	return value;
}

FILCH_TASK(int, root, (int, far))
{
	return far ? call_far(guest, 7) : filch_call(guest, 7);
}

static void on_term(int number)
{
	exit(number); /* NOLINT(bugprone-signal-handler): programs do this */
}

static void *watch(void *unused)
{
	flag_await("guest");
	exit(9);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t watchdog;

	signal(SIGTERM, on_term);
	if (getenv("WATCHDOG"))
		pthread_create(&watchdog, NULL, watch, NULL);
	printf("%d\n", filch_run(root, mode_is("far")));
}
