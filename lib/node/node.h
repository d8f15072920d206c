/* SPDX-License-Identifier: MIT */
/*
 * node/ owns the processes: the driver, which is the user's own, and the workers and the
 * agent that it forks. It joins all the other folders together.
 *
 * The table of facts lives in the driver, since nothing outlives that anyway. So a worker or
 * the agent can die without anything being forgotten.
 */
#ifndef NODE_NODE_H
#define NODE_NODE_H

#include <poll.h>

#include "job/job.h"
#include "recovery/facts.h"
#include "sched/board.h"

struct node_state {
	struct options opt;
	struct job job; /* if opt.job */
	pid_t driver;
	struct idmap loose;
	struct job_counts counts;     /* those that only the driver can count */
	bool saving;		      /* there is an agent */
	bool working;		      /* there are workers */
	const struct fact_task *root; /* of this run */
	int failure;  /* the exit status that ends this run, or that ended the last; or 0 */
	int closed;   /* the status that every further run gets, or 0 */
	int expelled; /* the status with which this node must leave its cluster, or 0 */
	bool quit;    /* exit with @closed, in place of going back to main */
};

extern struct node_state node;

/* life.c */
/* As main_enter(), but return the exit status. Either way, main_leave() must follow. */
int life_enter(void);
/* Main is about to go on, with @status: hand the facts over, or stop. Returns the status. */
int life_pause(int status);

/* run.c */

/* A fact of the driver's own, with room for bounds. To be freed. */
struct fact_result *fact_make(enum message_kind kind, struct id id, struct id parent,
			      const void *value, size_t size);

/* best.c */
#define BESTS_MAX 32
/* What main has offered, or earlier runs have found. */
struct id best_state(void);
void best_begin(const struct fact_task *root);
/* @root is NULL if the run failed. */
void best_end(const struct fact_result *root);
/* Add the values that @fact may have been pruned by. */
void best_stamp(struct fact_result *fact);
bool best_owns(struct id row);
/* Prune by what the table has; or forget this run's rows. */
void best_learn(void);
void best_drop_rows(void);

/* finish.c */
void finish_receive(const struct fact_result *message);
/* The same on the node that decides. */
void finish_grant(const struct fact_result *message);
bool finish_pending(void);
/* Make the pending result the root's, with the output that was shown; or drop it. */
void finish_settle(bool succeed);

/* failure.c */
/* Report that a task @what, and perhaps end the run. Returns false if that was known. */
bool failure_add(const struct filch__task *task, void *args, const char *what);
void failure_receive(const struct fact_task *message);
/* On the lead: one that another node has reported. */
void failure_grant(const struct fact_task *message);
bool failure_any(void);
void failure_sum_up(void);
/* The first task that failed in the last run: its name, and its arguments as the value. */
const struct fact_result *failure_recall(void);
void failure_forget(void);

/* driver.c: run @root, unless it has a result, and show its output. Returns an exit status. */
int drive(const struct fact_task *root);
/* Whether the run needs no more work. */
bool driver_has_outcome(void);

/* report.c */
void report_status(enum job_state state);
void report_stats(void);

/* crew.c */
void crew_start(void);
/* For --serial: be the one worker, until the root has its result. */
void crew_serial(void);
/* Fills one for each seat. */
void crew_pollfds(struct pollfd *fds);
/* Take the kernel module's reports, for crew_check(). */
void crew_hear_kernel(void);
/* Replace the dead. @fds are those of crew_pollfds(), after poll(). */
void crew_check(const struct pollfd *fds, bool tick);
void crew_kill(unsigned int seat);
void crew_stop(void);
uint32_t crew_who(unsigned int seat);
/* Returns how many workers there are now. */
unsigned int crew_list(struct worker_status *workers);

/* exchange.c: between the workers' rings and the hub. */
void exchange_start(void);
/* Read the queues, answer the questions, and send what is waiting. */
void exchange(void);
/* The first and the last of those alone. */
void exchange_read(void);
void exchange_flush(void);
/* The worker in @seat is dead: read its queue to the end, and drop its mail. */
void exchange_close(unsigned int seat);

/* blame.c */
struct trail;
/* What the dead worker in @seat was running. Its queue must have been read.
 * @starved is NULL unless the kernel has told whether it was killed for lack of memory. */
struct trail *blame_trail(struct seat *seat, bool overdue, const bool *starved);
/* Count the death, which ended with @wait_status, and perhaps end the run. Frees @trail. */
void blame(struct trail *trail, int wait_status);
/* Whether the trail tells all, without the status. */
bool blame_is_clear(const struct trail *trail);
/* A call like one that crashed has returned. */
void blame_acquit(struct id call);
void blame_start(void);
void blame_forget(void);

/* trace.c: print the code at these addresses, which are the same in every process. */
void trace_print(void *const *addresses, int count);

/* output.c */
void output_start(struct id root);
/* Write what is known, without waiting. Returns whether all of it went out. */
bool output_step(void);
/* Write what is known, however long the reader takes. */
void output_finish(void);
/* The same for @span, in place of a run's. */
void output_span(const struct span *span);
void output_pollfd(struct pollfd *fd);

/* stop.c */
/* Between these, a signal to stop is left to the driver's loop. */
void stop_defer(void);
void stop_allow(void);
void stop_listen_for_deadlines(void);
/* A stop drains until no state is @owed, or its time is up. Only then is it asked. */
bool stop_draining(void);
void stop_drain(bool owed);
bool stop_asked(void);
uint64_t stop_time_left(void);
void stop_explain(void);

/* fork.c: what makes a fork of main fit to run tasks. */
void fork_flush(void);
void fork_prepare(void);
void fork_restore(void);
bool fork_has_threads(void);
void fork_settle(void);

/* offsets.c: in a new worker, stop sharing file offsets. */
void offsets_unshare(void);

#endif
