/* SPDX-License-Identifier: MIT */
/* Fork-join trees that are made from a seed as they are walked. */
#ifndef SIM_TREE_H
#define SIM_TREE_H

#include "base/id.h"

#define CHILDREN_MAX 4

/* A task's arguments. In a script, @seed is its index, and the root's is 0. */
struct task {
	uint64_t seed, leaves;
};

/* It computes, spawns its children, joins them from the first on, and computes again. */
struct body {
	uint64_t before, after; /* nanoseconds at speed 1 */
	unsigned int count;
	bool in_turn; /* the children are called, so none can be stolen */
	struct task children[CHILDREN_MAX];
};

struct tree {
	uint64_t leaves, leaf_ns;
	bool irregular;
	const struct body *script; /* instead of the above */
};

struct measures {
	uint64_t answer, work, span;
	uint64_t levels; /* the span, counted in tasks */
};

void tree_expand(const struct tree *tree, struct task task, struct body *body);
struct measures tree_measure(const struct tree *tree, struct task task);

/* A task's value starts as its seed, and takes in each child's. */
uint64_t tree_fold(uint64_t value, uint64_t child);
struct id task_id(struct id parent, struct task task);

#endif
