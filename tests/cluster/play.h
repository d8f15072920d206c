/* SPDX-License-Identifier: MIT */
/*
 * Directing progs/play.c. Each node has one worker, and each task waits at a flag after it has
 * spawned. So a new node is the only thief, and takes the oldest task on offer.
 */
#ifndef TESTS_CLUSTER_PLAY_H
#define TESTS_CLUSTER_PLAY_H

#include "harness/nodes.h"

#define PLAY(...) ARGV(test_prog("play"), __VA_ARGS__)
#define SALVAGE ARGV("--orphans", "salvage")
#define INHERIT ARGV("--orphans", "inherit")

/* A fact reaches the heir, and news its addressee, within a few ticks. Nothing shows when. */
static inline void settle(void)
{
	await_time(now_ns() + 250 * MSEC);
}

/* A store may lack the last second. */
static inline void await_commit(void)
{
	await_time(now_ns() + SEC);
}

static inline void await_runs(const char *name, unsigned int count)
{
	WAIT_FOR(marks(name) >= count);
}

/* Add a node, and see that it is the one to make this mark. */
static inline struct prog *place(struct nodes *all, const char *name)
{
	struct prog *node = nodes_add(all, 1);

	CHECK(node_of(all, marker(name)) == node);
	return node;
}

/* Let the task @name pass its last flag, and wait for its end. */
static inline void finish(const char *name, const char *flag)
{
	flag_raise(flag);
	marker(xformat("%s ends", name));
}

/* How often each task in the list @names has started, as "A:1 B:2". */
static inline char *runs(const char *names)
{
	char *text = xformat("%s", ""), *rest = xformat("%s", names);

	for (const char *name; (name = strsep(&rest, " "));)
		text = xformat("%s%s%s:%u", text, *text ? " " : "", name, marks(name));
	return text;
}

#endif
