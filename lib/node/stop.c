// SPDX-License-Identifier: MIT
/*
 * Stopping a job that has a folder: Ctrl-C, SIGTERM, --stop-signal and --time-limit. A stop
 * first drains, so that long tasks save their state, and then commits. A program that handles
 * SIGINT or SIGTERM itself keeps them.
 */
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/path.h"
#include "node/node.h"
#include "node/saver.h"

/* How long a stop may take. The first third is for draining. */
#define URGENT_NS (900 * MSEC)
#define WARNED_NS (25 * SEC)
/* A time limit's last tenth, within these bounds, is kept for stopping. */
#define MARGIN_MIN_NS (500 * MSEC)
#define MARGIN_MAX_NS (60 * SEC)
#define LIMIT_SIGNAL (SIGRTMAX - 2 - (node.opt.stop_signal == SIGRTMAX - 2))

static struct {
	pid_t pid;
	char *message;
	uint64_t born, margin;
	_Atomic uint64_t drained_by, ended_by; /* 0 until a stop is asked for */
	_Atomic bool deferred, due, explained;
} stop;

void stop_explain(void)
{
	if (!atomic_exchange(&stop.explained, true) &&
	    write(STDERR_FILENO, stop.message, strlen(stop.message)) < 0)
		return;
}

uint64_t stop_time_left(void)
{
	uint64_t now = now_ns() + URGENT_NS / 6;

	return MAX(stop.ended_by, now + URGENT_NS / 6) - now;
}

/* Outside a run, the agent has every fact already. */
static void __attribute__((noreturn)) stop_now(void)
{
	if (node.saving)
		saver_abandon(stop_time_left());
	stop_explain();
	_exit(EX_TEMPFAIL);
}

static void on_stop(int number)
{
	uint64_t now = now_ns(), allowed = URGENT_NS;

	if (getpid() != stop.pid) {
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	if (number == LIMIT_SIGNAL)
		allowed = stop.margin;
	else if (number == node.opt.stop_signal)
		allowed = WARNED_NS;
	if (!stop.ended_by || now + allowed < stop.ended_by) {
		stop.drained_by = now + allowed / 3;
		stop.ended_by = now + allowed;
	}
	/* Ctrl-C also hits a task's own children, so a result from after it may be no result. */
	if (number == SIGINT)
		stop.due = true;
	if (!stop.deferred)
		stop_now();
}

static void listen_for(int number, bool only_if_unused)
{
	struct sigaction old;

	sigaction(number, NULL, &old);
	if (old.sa_handler == SIG_DFL || !only_if_unused)
		sigaction(number,
			  &(struct sigaction){ .sa_handler = on_stop, .sa_flags = SA_RESTART },
			  NULL);
}

/* Before main, which may take a while to reach its first run. */
static void __attribute__((constructor)) stop_listen(void)
{
	const char *job = options_job_named();

	if (!stop.born)
		stop.born = now_ns();
	if ((!job && !options_cluster_named()) || stop.pid == getpid())
		return;
	stop.pid = getpid();
	if (options_cluster_named())
		stop.message = xformat(
			"filch: stopped; any other nodes go on. To join them or to resume, run the same command again, without --fresh or --redo\n");
	else
		stop.message = xformat(
			"filch: stopped; the finished work is in %s. To resume, run the same "
			"command again, without --fresh or --redo\n",
			quoted(path_short(job)));
	listen_for(SIGTERM, true);
	listen_for(SIGINT, true);
}

void stop_listen_for_deadlines(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = LIMIT_SIGNAL };
	uint64_t limit = node.opt.time_limit_ns, at;
	timer_t timer;

	/* A replay saves nothing, and so has nothing to stop for. */
	if (node.opt.replay)
		stop.pid = 0;
	if (node.opt.stop_signal)
		listen_for(node.opt.stop_signal, false);
	if (!limit)
		return;
	stop.margin = MIN(MIN(MAX(limit / 10, MARGIN_MIN_NS), MARGIN_MAX_NS), limit / 2);
	at = stop.born + limit - stop.margin;
	listen_for(LIMIT_SIGNAL, false);
	if (timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(
		    timer, TIMER_ABSTIME,
		    &(struct itimerspec){ .it_value = { (time_t)(at / SEC), (long)(at % SEC) } },
		    NULL))
		node.closed = refuse(EX_OSERR, "cannot set a timer for --time-limit: %m");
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
	if (stop.ended_by && !stop.explained)
		stop_now();
}

bool stop_draining(void)
{
	return stop.ended_by;
}

void stop_drain(bool owed)
{
	if (stop.ended_by && (!owed || now_ns() >= stop.drained_by))
		stop.due = true;
}

bool stop_asked(void)
{
	return stop.due;
}
