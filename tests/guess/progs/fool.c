// SPDX-License-Identifier: MIT
/*
 * fool SHAPE: a million tiny tasks, one of which hides PARTS parts of work. All are the same
 * task, so nothing tells the runtime. Each part leaves a mark, and the sum is printed.
 */
#include <filch.h>

#include "guess/fool.h"
#include "harness/marks.h"

#define TINY 1000000
#define HIDER 700001
#define PART_US 5000
#define PART_TASKS 400000

enum kind {
	SIBLINGS,
	SPLIT,
	LEAF,
	HIDDEN_SPLIT,
	HIDDEN_FLAT,
	PART,
	FILLER
};

static enum kind hidden;
/* Whether a part is one long leaf, or a tree of tiny tasks. */
static bool long_parts;

/* It covers @count things of its kind, and returns how many leaves and parts those hold. */
FILCH_TASK(long, node, (enum kind, kind), (long, from), (long, count))
{
	if (kind == SIBLINGS || kind == HIDDEN_FLAT) {
		FILCH_FUTURE(node) child[count];
		long sum = 0;

		for (long i = 0; i < count; i++)
			child[i] = filch_spawn(node, kind == SIBLINGS ? LEAF : PART, i, 1);
		for (long i = 0; i < count; i++)
			sum += filch_join(node, child[i]);
		return sum;
	}
	if (count > 1) {
		FILCH_FUTURE(node) left = filch_spawn(node, kind, from, count / 2);
		long right = filch_call(node, kind, from + count / 2, count - count / 2);

		return filch_join(node, left) + right;
	}
	if (kind == FILLER)
		return 1;
	if (kind == SPLIT || kind == LEAF)
		return from == HIDER ? filch_call(node, hidden, 0, PARTS) : 1;
	mark("part %ld", from);
	if (long_parts)
		usleep(PART_US);
	else
		expect(filch_call(node, FILLER, 0, PART_TASKS) == PART_TASKS);
	return 1;
}

int main(int argc, char **argv)
{
	long leaves;

	hidden = mode_is("leaves") ? HIDDEN_FLAT : HIDDEN_SPLIT;
	long_parts = !mode_is("subtree");
	leaves = filch_run(node, mode_is("siblings") ? SIBLINGS : SPLIT, 0, TINY);
	printf("%ld\n", leaves - (TINY - 1));
}
