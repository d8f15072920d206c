/* SPDX-License-Identifier: MIT */
/* Taking the program `leaves` through a stop and a resume. */
#ifndef FAULTS_STOP_H
#define FAULTS_STOP_H

#include "harness/jobs.h"
#include "harness/leaves.h"

#define WORKERS 4

/* Start it slowly, and return once it is under way. */
static inline struct prog *start_leaves(void (*prepare)(void))
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = filch_startv(WORKERS, NAMED, ARGV(test_prog("leaves")), prepare);
	await_marks(10 * WORKERS);
	return prog;
}

/* Return, a second from now, what had been done by now: filch promises to have committed it. */
static inline struct leaf_runs await_commit(void)
{
	struct leaf_runs runs = leaf_runs();

	await_time(now_ns() + SEC);
	return runs;
}

static inline struct prog *finish_leaves(struct prog *prog)
{
	flag_lower(SLOW);
	return CHECK_PRINTS(prog, leaves_output());
}

static inline struct prog *resume_leaves(void)
{
	flag_lower(SLOW);
	return finish_leaves(start_job(WORKERS, test_prog("leaves")));
}

/* Kill @prog, resume, and check that what it had done a second before is not done again. */
static inline void check_protected(struct prog *prog)
{
	struct leaf_runs committed = await_commit();

	kill_everything(prog);
	CHECK_GE(stats_of(resume_leaves()).reused, committed.ends);
	CHECK_EQ(leaves_redone(&committed), 0);
}

#endif
