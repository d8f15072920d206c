/* SPDX-License-Identifier: MIT */
/* What the driver calls, to turn a process that it forked into a worker. */
#ifndef SCHED_SCHED_H
#define SCHED_SCHED_H

#include <filch/hot.h>
#include <pthread.h>

#include "recovery/facts.h"
#include "sched/hold.h"

#define STAMP_MAX KIB

struct worker_start {
	uint32_t who;
	const struct fact_task *first; /* an entry to run before stealing, or NULL */
	bool first_ran_before;
	const struct idmap *loose; /* tasks that have facts below them but no link */
	bool main_has_threads;
	void (*settle)(void);			 /* called once, before any task */
	void (*stamp)(struct fact_result *fact); /* may add up to STAMP_MAX bytes of bounds */
};

void worker_main(const struct worker_start *start) __attribute__((noreturn));
/* For --serial: run the first entry here, on this stack. */
void worker_serial(const struct worker_start *start);
bool in_worker(void);

/* The running task has an effect outside: leave the quick copy, and save its result. */
void worker_effect(void);

/* Send all that the running task has printed or written. The quick copy gives up instead. */
void worker_flush(void);

/* The run is over: wait to be ended. */
void worker_halt(void) __attribute__((noreturn));

/* What main holds, and the driver's lock around the calls that main makes. node/ provides it. */
extern struct holds main_holds;
void main_enter(void);
void main_leave(void);

/* From any thread of a worker: queue a message for the driver. */
void worker_send(const struct message *message);

/* In a worker: end the job at once, blaming the running task. */
void fatal(const char *fmt, ...) PRINTF(1, 2) __attribute__((noreturn));

/* pthread_create() for a thread that takes no signals. */
int thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* filch_run() inside a task. */
void worker_call(struct filch__task *task, const void *args, void *result);

#endif
