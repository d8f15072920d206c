/* SPDX-License-Identifier: MIT */
/* A cluster in the middle of `leaves halves`, where all nodes steal from each other. */
#ifndef TESTS_CLUSTER_BUSY_H
#define TESTS_CLUSTER_BUSY_H

#include "harness/leaves.h"
#include "play.h"

#define HALVES ARGV(test_prog("leaves"), "halves")

/* How many marks the process has made. */
static inline unsigned int marks_by(pid_t pid)
{
	return test_count(test_read(MARKS, NULL), xformat(">%d\n", pid));
}

static inline bool is_working(const struct prog *node, const struct pids *known)
{
	struct pids workers = node_pids(node, "filch-worker");

	for (size_t i = 0; i < workers.count; i++)
		if (marks_by(workers.pid[i]) && !(known && memmem(known->pid, sizeof(known->pid),
								  &workers.pid[i], sizeof(pid_t))))
			return true;
	return false;
}

static inline void busy_add(struct nodes *all, size_t count)
{
	flag_raise(SLOW);
	while (count--) {
		const struct prog *node = nodes_add(all, 1);

		WAIT_FOR(is_working(node, NULL));
	}
	await_marks(10);
}

static inline void busy_finish(struct nodes *all)
{
	flag_lower(SLOW);
	CHECK_NODES_PRINT(all, leaves_output());
}

/* The leaves so far, once their results have had the time to reach another node. */
static inline struct leaf_runs safe_leaves(void)
{
	struct leaf_runs runs = leaf_runs();

	settle();
	return runs;
}

static inline void check_undisturbed(struct nodes *all)
{
	struct node_stats stats = nodes_stats(all);

	CHECK_EQ(stats.lost, 0);
	CHECK_EQ(stats.fences, 0);
	CHECK_EQ(stats.twins, 0);
}

/* The job's stores alone give the output again, and no leaf runs. */
static inline void check_replay(const struct nodes *all)
{
	unsigned int before = marks(NULL);

	CHECK_LACKS(CHECK_PRINTS(filch_startv(1, NAMED, all->argv, NULL), leaves_output())->err,
		    "damage");
	CHECK_EQ(marks(NULL), before);
}

#endif
