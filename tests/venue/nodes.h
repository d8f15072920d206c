/* SPDX-License-Identifier: MIT */
/* Starting progs/reader.c on several nodes over loopback, and watching their job folder. */
#ifndef TESTS_VENUE_NODES_H
#define TESTS_VENUE_NODES_H

#include <jansson.h>

#include "job/steps.h"

#define SUM "sum 1999000\n"
#define LEAVES 2000
#define FOUND "--listen 127.0.0.1 --job " JOB
#define JOIN "--join " JOB
#define SECRET JOB "/cluster.secret"

/* @before is shell text, such as variables or a cd. */
static inline struct prog *start_with(const char *before, const char *options, const char *program)
{
	setenv("READER", test_prog("reader"), 1);
	setenv("GATE", xformat("%s/" SLOW, getcwd(NULL, 0)), 1);
	return script(
		xformat("%s exec \"$FILCH\" run -w 1 --stats %s -- %s", before, options, program));
}

static inline struct prog *start_in(const char *before, const char *options)
{
	return start_with(before, options, "\"$READER\"");
}

#define start(options) start_in("", options)

static inline json_t *view_of(const char *job)
{
	return json_loads(prog_run(built("bin/filch"), "status", "--json", job)->out, 0, NULL);
}

static inline const char *text_in(const json_t *object, const char *member)
{
	return json_string_value(json_object_get(object, member)) ?: "";
}

static inline json_int_t number_in(const json_t *object, const char *member)
{
	return json_integer_value(json_object_get(object, member));
}

static inline size_t size_in(const json_t *view, const char *member)
{
	return json_array_size(json_object_get(view, member));
}

static inline json_t *item_in(const json_t *view, const char *member, size_t place)
{
	return json_array_get(json_object_get(view, member), place);
}

/* Wait until @job shows this many members, of which @storing run there with their worker. */
static inline json_t *await_nodes(const char *job, size_t members, size_t storing)
{
	json_t *view;

	WAIT_FOR((view = view_of(job), size_in(view, "members") == members &&
					       size_in(view, "nodes") == storing &&
					       size_in(view, "workers") == storing));
	return view;
}

static inline const char *lead_address(const char *job)
{
	return text_in(item_in(view_of(job), "members", 0), "address");
}

/* The first node, slowed down until SLOW is lowered. */
static inline struct prog *found_in(const char *before, const char *options)
{
	struct prog *first;

	flag_raise(SLOW);
	first = start_in(before, options);
	await_nodes(JOB, 1, 1);
	return first;
}

#define found() found_in("", FOUND)

/* Options to join JOB's cluster as a machine that cannot see the folder would. */
static inline char *from_afar(const char *more)
{
	return xformat("--join %s --secret '%s/" SECRET "' %s", lead_address(JOB), getcwd(NULL, 0),
		       more);
}

/* Each of @nodes, which end with NULL, ends well, and the sum is printed once. */
static inline void check_all_finish(struct prog *const *nodes)
{
	char *printed = xformat("%s", "");

	flag_lower(SLOW);
	for (; *nodes; nodes++)
		printed = xformat("%s%s", printed, CHECK_EXIT(*nodes, 0)->out);
	CHECK_STR(printed, SUM);
}

#define CHECK_FINISH(...) check_all_finish((struct prog *const[]){ __VA_ARGS__, NULL })

/* No node sees another's death: all stand still before any is killed. */
static inline void kill_together(struct prog *const *nodes)
{
	for (struct prog *const *node = nodes; *node; node++)
		CHECK(kill((*node)->pid, SIGSTOP) == 0);
	for (; *nodes; nodes++)
		kill_everything(*nodes);
}

#define KILL_ALL(...) kill_together((struct prog *const[]){ __VA_ARGS__, NULL })

/* The names that match @pattern, one a line. */
static inline char *matches(const char *pattern)
{
	return prog_wait(script(xformat("compgen -G '%s'", pattern)))->out;
}

/* Wait until a store in a folder that matches @pattern has grown by results. */
static inline void await_results(const char *pattern)
{
	WAIT_FOR(*prog_wait(script(xformat("find %s -maxdepth 1 -name '*.seg' -size +2k", pattern)))
			  ->out);
}

/* Shell text that gives a program the variables of rank @own of @all in Slurm's step @step. */
static inline char *as_rank(int step, int own, int all)
{
	return xformat("SLURM_JOB_ID=7 SLURM_STEP_ID=%d SLURM_PROCID=%d SLURM_STEP_NUM_TASKS=%d",
		       step, own, all);
}

#endif
