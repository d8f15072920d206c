// SPDX-License-Identifier: MIT
/* A worker's last words: why its task cannot go on. */
#include <execinfo.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/worker.h"

#define HANDLER_STACK (256 * KIB)

static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS };
/* These are a task's own doing too, but a program may have its uses for them. */
static const int optional_signals[] = { SIGPIPE, SIGXFSZ, SIGALRM };

static void PRINTF(2, 0) vreport(enum report_kind kind, const char *fmt, va_list ap)
{
	struct report *report = &worker.seat->report;

	vsnprintf(report->cause, sizeof(report->cause), fmt, ap);
	report->depth = 0;
	report->kind = kind;
}

static void PRINTF(1, 2) report_crash(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vreport(REPORT_CRASH, fmt, ap);
	va_end(ap);
}

/* From the caller of @handler_return on. After the cause, since a smashed stack faults here. */
static void report_trace(const void *handler_return)
{
	struct report *report = &worker.seat->report;
	int depth = backtrace(report->trace, TRACE_MAX), own = 0;

	while (own < depth && report->trace[own++] != handler_return)
		;
	memmove(report->trace, report->trace + own, (size_t)(depth - own) * sizeof(void *));
	report->depth = depth - own;
}

void fatal(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vreport(REPORT_FATAL, fmt, ap);
	va_end(ap);
	if (board.serve && pthread_equal(pthread_self(), worker.thread))
		worker_halt();
	if (board.serve)
		say("a task failed: %s", worker.seat->report.cause);
	_exit(EX_SOFTWARE);
}

static bool overflowed(const void *address)
{
	const struct fiber *fiber = worker.fiber;

	return fiber && (uintptr_t)fiber->stack - (uintptr_t)address - 1 < STACK_GUARD;
}

static void on_crash(int signal, siginfo_t *info, void *context)
{
	bool fault = info->si_code > 0;

	(void)context;
	if (getpid() == worker.owner && (fault || info->si_pid == worker.owner)) {
		if (fault && signal == SIGSEGV && overflowed(info->si_addr))
			report_crash("it overflowed its stack of %zu MiB",
				     worker.fiber->stack_size / MIB);
		else if (fault && (signal == SIGSEGV || signal == SIGBUS))
			report_crash("%s (SIG%s) at address %p", sigdescr_np(signal),
				     sigabbrev_np(signal), info->si_addr);
		else
			report_crash("%s (SIG%s)", sigdescr_np(signal), sigabbrev_np(signal));
		report_trace(__builtin_return_address(0));
	}
	raise(signal);
}

/* This runs first, and keeps main's exit handlers from running in a worker. */
static void on_exit_call(int status, void *unused)
{
	(void)unused;
	if (getpid() != worker.owner)
		return;
	report_crash("it called exit(%d)", status);
	report_trace(__builtin_return_address(0));
	_exit(status);
}

/* The keeper would keep the process alive. */
static void on_thread_exit(void *unused)
{
	(void)unused;
	if (getpid() != worker.owner)
		return;
	report_crash("it called pthread_exit()");
	_exit(EX_SOFTWARE);
}

void crash_start(void)
{
	pthread_key_t key;
	struct sigaction action = {
		.sa_sigaction = on_crash,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND,
	};
	stack_t stack = { .ss_sp = xrealloc(NULL, HANDLER_STACK), .ss_size = HANDLER_STACK };

	sigaltstack(&stack, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(crash_signals); i++)
		sigaction(crash_signals[i], &action, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(optional_signals); i++) {
		struct sigaction old;

		if (!sigaction(optional_signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(optional_signals[i], &action, NULL);
	}
	on_exit(on_exit_call, NULL);
	if (!pthread_key_create(&key, on_thread_exit))
		pthread_setspecific(key, &worker);
}
