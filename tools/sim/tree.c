// SPDX-License-Identifier: MIT
#include "sim/tree.h"

#include <math.h>
#include <sys/param.h>

#include "sim/clock.h"

/* A task with children computes for this part of a leaf's time before them, and again after. */
#define INNER_PARTS 100
/* A quarter of the irregular tasks with no more leaves than this call their children. */
#define IN_TURN_LEAVES 4

static uint64_t exponential(uint64_t mean, uint64_t *dice)
{
	double share = (double)(draw_from(dice) % UINT32_MAX + 1) / UINT32_MAX;

	return (uint64_t)(-log(share) * (double)mean);
}

void tree_expand(const struct tree *tree, struct task task, struct body *body)
{
	uint64_t dice = task.seed, left = task.leaves;

	if (tree->script) {
		*body = tree->script[task.seed];
		return;
	}
	if (left == 1) {
		*body = (struct body){ .before = tree->irregular ?
							 exponential(tree->leaf_ns, &dice) :
							 tree->leaf_ns };
		return;
	}
	*body = (struct body){ .before = tree->leaf_ns / INNER_PARTS,
			       .after = tree->leaf_ns / INNER_PARTS,
			       .count = 2 };
	if (tree->irregular) {
		uint64_t count = 2 + draw_from(&dice) % (CHILDREN_MAX - 1);

		body->count = MIN(count, left);
		body->in_turn = left <= IN_TURN_LEAVES && draw_from(&dice) % 4 == 0;
	}
	for (unsigned int i = 0; i < body->count; i++) {
		unsigned int later = body->count - 1 - i;
		uint64_t leaves = !later	  ? left :
				  tree->irregular ? 1 + draw_from(&dice) % (left - later) :
						    left / 2;

		body->children[i] = (struct task){ draw_from(&dice), leaves };
		left -= leaves;
	}
}

uint64_t tree_fold(uint64_t value, uint64_t child)
{
	return draw_from(&value) + child;
}

struct id task_id(struct id parent, struct task task)
{
	return id_derive(parent, &task, sizeof(task));
}

struct measures tree_measure(const struct tree *tree, struct task task)
{
	struct measures all = { .answer = task.seed };
	struct body body;

	tree_expand(tree, task, &body);
	for (unsigned int i = 0; i < body.count; i++) {
		struct measures child = tree_measure(tree, body.children[i]);

		all.answer = tree_fold(all.answer, child.answer);
		all.work += child.work;
		all.span = body.in_turn ? all.span + child.span : MAX(all.span, child.span);
		all.levels =
			body.in_turn ? all.levels + child.levels : MAX(all.levels, child.levels);
	}
	all.work += body.before + body.after;
	all.span += body.before + body.after;
	all.levels++;
	return all;
}
