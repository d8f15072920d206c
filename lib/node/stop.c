// SPDX-License-Identifier: MIT
/* SIGTERM and Ctrl-C in a job with a folder. A program that handles them itself keeps them. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "node/node.h"
#include "node/saver.h"

#define ABANDON_NS (700 * MSEC)

static const int stop_signals[] = { SIGTERM, SIGINT };

static struct {
	pid_t pid;
	char *message;
	volatile sig_atomic_t deferred, asked, explained;
} stop;

void stop_explain(void)
{
	if (!stop.explained++ && write(STDERR_FILENO, stop.message, strlen(stop.message)) < 0)
		return;
}

/* Outside a run, the agent has every fact already. */
static void __attribute__((noreturn)) stop_now(void)
{
	if (node.driver && !stop.explained)
		saver_abandon(ABANDON_NS);
	stop_explain();
	_exit(EX_TEMPFAIL);
}

static void on_stop(int number)
{
	if (getpid() != stop.pid) {
		signal(number, SIG_DFL);
		raise(number);
	} else if (stop.deferred) {
		stop.asked = true;
	} else {
		stop_now();
	}
}

/* Before main, which may take a while to reach its first run. */
static void __attribute__((constructor)) stop_listen(void)
{
	const struct sigaction action = { .sa_handler = on_stop, .sa_flags = SA_RESTART };
	const char *job = options_job_named();

	if (!job || stop.pid == getpid())
		return;
	stop.pid = getpid();
	stop.message =
		xformat("filch: stopped; the finished work is in %s. To resume, run the same "
			"command again, without --fresh\n",
			quoted(path_short(job)));
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		struct sigaction old;

		if (!sigaction(stop_signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(stop_signals[i], &action, NULL);
	}
}

void stop_defer(void)
{
	stop.deferred = true;
	/* The program may have named its job itself. */
	if (!node.driver)
		stop_listen();
}

void stop_allow(void)
{
	stop.deferred = false;
	if (stop.asked && !stop.explained)
		stop_now();
}

bool stop_asked(void)
{
	return stop.asked;
}
