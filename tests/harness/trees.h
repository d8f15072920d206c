/* SPDX-License-Identifier: MIT */
/* The program `tree`, a random workload whose right output is known. */
#ifndef TESTS_HARNESS_TREES_H
#define TESTS_HARNESS_TREES_H

#include "harness/jobs.h"

static inline struct prog *tree_start(int workers, enum naming naming, int seed)
{
	return filch_startv(workers, naming, ARGV(test_prog("tree"), "tasks", xformat("%d", seed)),
			    NULL);
}

/* Let @prog hurry to its end, and compare its output with the serial walk's. */
static inline struct prog *tree_finish(struct prog *prog, int seed)
{
	struct prog *serial = prog_start(test_prog("tree"), "serial", xformat("%d", seed));

	flag_lower(SLOW);
	return CHECK_PRINTS(prog, CHECK_EXIT(serial, 0)->out);
}

/* Wait for a worker to be busy, and give its pid. */
static inline pid_t tree_busy_worker(void)
{
	pid_t pid;

	await_marks(1);
	WAIT_FOR(pid_alive(pid = marker("slow")));
	return pid;
}

#endif
