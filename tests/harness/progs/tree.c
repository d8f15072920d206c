// SPDX-License-Identifier: MIT
/*
 * tree serial|tasks SEED: walk a random tree of about 100,000 nodes, which spawn, call, join
 * and print in a random order. "serial" does it without filch, and so gives the right output.
 * Most nodes are tiny. One in 32 leaves a mark and sleeps, but only while SLOW is up.
 */
#include <filch.h>
#include <inttypes.h>

#include "harness/marks.h"

#define NODES 100000
#define CHILDREN_MAX 5

struct node {
	uint64_t seed;
	int size;
};

struct step {
	enum {
		END,
		PRINT,
		SPAWN,
		JOIN,
		CALL
	} kind;
	int child;
};

struct plan {
	struct node child[CHILDREN_MAX];
	struct step step[3 * CHILDREN_MAX + 2];
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	uint64_t x = (a ^ (a >> 31) ^ b) * UINT64_C(6364136223846793005) + 1;

	return x ^ (x >> 29);
}

static int draw(uint64_t *state, int bound)
{
	*state = mix(*state, 0);
	return (int)((*state >> 20) % bound);
}

static struct plan plan_of(struct node node)
{
	int left = node.size - 1, made = 0, waiting[CHILDREN_MAX], nr_waiting = 0;
	uint64_t state = node.seed;
	struct plan plan = { 0 };
	struct step *step = plan.step;

	while (left || nr_waiting) {
		if (!left || (nr_waiting && !draw(&state, 4))) {
			int pick = draw(&state, nr_waiting);

			*step++ = (struct step){ JOIN, waiting[pick] };
			waiting[pick] = waiting[--nr_waiting];
			continue;
		}
		if (!draw(&state, 8))
			*step++ = (struct step){ PRINT, made };
		plan.child[made].size = made == CHILDREN_MAX - 1 ? left : 1 + draw(&state, left);
		plan.child[made].seed = mix(state, made + 1);
		left -= plan.child[made].size;
		*step = (struct step){ draw(&state, 4) ? SPAWN : CALL, made };
		if (step++->kind == SPAWN)
			waiting[nr_waiting++] = made;
		made++;
	}
	if (!draw(&state, 8))
		*step = (struct step){ PRINT, made };
	return plan;
}

static void print(struct node node, const struct step *step, uint64_t sum)
{
	/* Some lines are left open, for whoever prints next. */
	printf("%d.%d %016" PRIx64 "%c", node.size, step->child, sum, sum % 4 ? '\n' : ' ');
}

static uint64_t walk_serial(struct node node)
{
	struct plan plan = plan_of(node);
	uint64_t sum = node.seed;

	for (const struct step *step = plan.step; step->kind != END; step++) {
		if (step->kind == PRINT)
			print(node, step, sum);
		else if (step->kind != SPAWN)
			sum = mix(sum, walk_serial(plan.child[step->child]));
	}
	return sum;
}

FILCH_TASK(uint64_t, walk, (struct node, node))
{
	FILCH_FUTURE(walk) future[CHILDREN_MAX];
	struct plan plan = plan_of(node);
	uint64_t sum = node.seed;

	if (!(node.seed >> 59) && flag_is_up(SLOW)) {
		mark("slow");
		usleep(1000 << (node.seed % 8));
	}
	for (const struct step *step = plan.step; step->kind != END; step++) {
		if (step->kind == PRINT)
			print(node, step, sum);
		else if (step->kind == SPAWN)
			future[step->child] = filch_spawn(walk, plan.child[step->child]);
		else if (step->kind == JOIN)
			sum = mix(sum, filch_join(walk, future[step->child]));
		else
			sum = mix(sum, filch_call(walk, plan.child[step->child]));
	}
	return sum;
}

int main(int argc, char **argv)
{
	struct node root = { .size = NODES };

	expect(argc == 3);
	root.seed = mix(strtoul(argv[2], NULL, 10), 1);
	printf("tree %s\n", argv[2]);
	printf("sum %" PRIx64 "\n", mode_is("serial") ? walk_serial(root) : filch_run(walk, root));
}
