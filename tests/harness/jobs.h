/* SPDX-License-Identifier: MIT */
/* Running a program under filch, and watching it from outside as a user could. */
#ifndef TESTS_HARNESS_JOBS_H
#define TESTS_HARNESS_JOBS_H

#include "harness.h"
#include "harness/marks.h"

#define JOB "test.job"

enum naming {
	UNNAMED,
	NAMED
};

/* `filch run -w WORKERS --stats [--job JOB] -- ARGV`. */
struct prog *filch_startv(int workers, enum naming naming, const char *const argv[],
			  void (*prepare)(void));

#define start_unnamed(workers, ...) filch_startv(workers, UNNAMED, ARGV(__VA_ARGS__), NULL)
#define start_job(workers, ...) filch_startv(workers, NAMED, ARGV(__VA_ARGS__), NULL)

/* Check that @prog ends with status 0, having printed @text. Returns @prog. */
#define CHECK_PRINTS(prog, text) test_prints(HERE, prog, text)
struct prog *test_prints(const char *file, int line, struct prog *prog, const char *text);

/* SIGKILL to all of @prog's processes at once. Returns when they are gone. */
void kill_everything(struct prog *prog);

/* What `filch status --json JOB` says. */
struct job_view {
	const char *state;
	pid_t driver, agent, master;
	int workers;
	pid_t worker[16];
};

struct job_view job_look(void);

/* Wait until JOB runs with an agent and this many workers, all alive. */
struct job_view job_await(int workers);

/* The line of --stats. */
struct stats {
	long steals, facts, bytes_stored, failures, reused;
	double reused_seconds, redone_seconds;
};

struct stats stats_of(const struct prog *prog);

/* The number after @label in @line. */
double stats_figure(const char *line, const char *label);

/* How many marks have this name; with NULL, how many there are. */
unsigned int marks(const char *name);

/* The process that made the last mark of this name. It waits for the first. */
pid_t marker(const char *name);

/* Wait for @count more marks than there are now. */
void await_marks(unsigned int count);

/* For what is promised by a time, and for what must not happen before one. */
void await_time(uint64_t when);

#endif
