// SPDX-License-Identifier: MIT
/* The papers' worked examples. Each node is started when just the task meant for it is ready. */
#include "harness.h"
#include "recovery/table.h"
#include "sim/world.h"

#define TASKS 16
#define NODES 8
#define LONG (3 * SEC)
#define LEAF(ns)               \
	{                      \
		.before = (ns) \
	}

static struct {
	struct id ids[TASKS];
	unsigned int starts[TASKS];
	const struct host *runner[TASKS];
	uint64_t started_at[TASKS];
	/* Of the watched task's result, at each node. */
	struct id watched;
	const struct host *came_from[NODES];
	uint64_t came_at[NODES];
} seen;

static void on_task(const struct host *host, struct task task)
{
	seen.starts[task.seed]++;
	seen.runner[task.seed] = host;
	seen.started_at[task.seed] = sim_now;
}

static void on_frame(const struct host *from, const struct message *frame)
{
	unsigned int to = world.here->index;

	if (frame->kind != FACT_RESULT || seen.came_from[to] ||
	    !id_equal(((const struct fact_result *)frame)->id, seen.watched))
		return;
	seen.came_from[to] = from;
	seen.came_at[to] = sim_now;
}

/* Returns the first node. */
static struct host *begin(const struct body *script, size_t count, enum orphans orphans,
			  unsigned int watched)
{
	/* Parents come before their children. */
	seen.ids[0] = task_id(anchor_of(0), (struct task){ 0 });
	for (size_t i = 0; i < count; i++)
		for (unsigned int k = 0; k < script[i].count; k++)
			seen.ids[script[i].children[k].seed] =
				task_id(seen.ids[i], script[i].children[k]);
	seen.watched = seen.ids[watched];
	world.on_task = on_task;
	world.on_frame = on_frame;
	sim_start(&(struct plan){ .nodes = 1,
				  .workers = 1,
				  .runs = 1,
				  .speeds = 1,
				  .tree.script = script,
				  .latency_ns = 100 * USEC,
				  .lease_ns = SEC,
				  .orphans = orphans,
				  .traced = true });
	return world.hosts[0];
}

/* A node that starts at @ms, and steals @task and nothing after it. */
static struct host *start_for(unsigned int task, uint64_t ms)
{
	struct host *host;

	sim_until(ms * MSEC);
	host = host_start(NULL);
	sim_until(sim_now + 20 * MSEC);
	CHECK(seen.runner[task] == host);
	host->fasts = true;
	return host;
}

enum {
	PARENT,
	ON_C,
	B2,
	ON_B,
	D4,
	A2
};

struct splice {
	struct host *c, *d, *twin;
};

/* D4 starts at 250 ms and B dies at 500. B2 and its twin compute for 100 ms before they spawn. */
static struct splice splice(uint64_t d4_ms, uint64_t twin_ms)
{
	const struct body script[] = {
		[PARENT] = { .count = 2, .children = { { ON_C, 0 }, { B2, 0 } } },
		[ON_C] = LEAF(LONG),
		[B2] = { .before = 100 * MSEC,
			 .count = 3,
			 .children = { { ON_B, 0 }, { D4, 0 }, { A2, 0 } } },
		[ON_B] = LEAF(SEC),
		[D4] = LEAF(d4_ms * MSEC),
		[A2] = LEAF(LONG),
	};
	struct splice nodes = { .c = begin(script, ARRAY_SIZE(script), ORPHANS_INHERIT, D4) };
	struct host *b = start_for(B2, 50);

	start_for(A2, 200);
	nodes.d = start_for(D4, 250);
	sim_until(500 * MSEC);
	fault_kill(b, false);
	nodes.twin = start_for(B2, twin_ms);
	sim_finish();
	CHECK_EQ(seen.starts[B2], 2);
	CHECK_EQ(seen.starts[D4], 1);
	CHECK_EQ(seen.starts[A2], 1);
	return nodes;
}

static void check_relayed(const struct splice *nodes)
{
	CHECK(seen.came_from[nodes->c->index] == nodes->d);
	CHECK(seen.came_from[nodes->twin->index] == nodes->c);
}

TEST(an_orphans_result_comes_before_the_twin)
{
	struct splice nodes = splice(350, 700);

	check_relayed(&nodes);
	CHECK_LE(seen.came_at[nodes.c->index], 700 * MSEC);
}

TEST(an_orphans_result_comes_after_the_twin)
{
	struct splice nodes = splice(350, 550);

	check_relayed(&nodes);
	CHECK_GE(seen.came_at[nodes.c->index], seen.started_at[B2]);
}

TEST(a_twin_inherits_an_orphan_that_still_runs)
{
	struct splice nodes = splice(2000, 550);

	CHECK(seen.came_from[nodes.twin->index] == nodes.d);
}

enum {
	ROOT,
	LATER,
	TASK_2,
	TASK_3,
	TASK_11,
	TASK_13,
	TASK_17,
	ON_MASTER,
	ON_1,
	ON_2,
	ON_3
};

static const struct body salvage_script[] = {
	[ROOT] = { .count = 2, .children = { { LATER, 0 }, { TASK_2, 0 } } },
	[LATER] = { .before = 400 * MSEC,
		    .count = 2,
		    .children = { { ON_MASTER, 0 }, { TASK_3, 0 } } },
	[TASK_2] = { .count = 2, .children = { { ON_1, 0 }, { TASK_11, 0 } } },
	[TASK_3] = { .count = 2, .children = { { ON_2, 0 }, { TASK_13, 0 } } },
	[TASK_11] = LEAF(100 * MSEC),
	[TASK_13] = { .count = 2, .children = { { TASK_17, 0 }, { ON_3, 0 } } },
	[TASK_17] = LEAF(100 * MSEC),
	[ON_MASTER] = LEAF(LONG),
	[ON_1] = LEAF(LONG),
	[ON_2] = LEAF(SEC),
	[ON_3] = LEAF(SEC),
};

TEST(an_orphans_finished_part_is_in_every_table)
{
	struct host *one, *two, *three;

	begin(salvage_script, ARRAY_SIZE(salvage_script), ORPHANS_SALVAGE, TASK_11);
	one = start_for(TASK_2, 50);
	two = start_for(TASK_11, 100);
	two->fasts = false;
	three = start_for(TASK_13, 500);
	sim_until(800 * MSEC);
	CHECK(seen.runner[TASK_3] == two && seen.runner[TASK_17] == three);
	fault_kill(two, false);

	sim_until(850 * MSEC);
	for (size_t i = 0; i < world.count; i++) {
		host_enter(world.hosts[i]);
		CHECK(world.here == two || row_result(table_find(seen.ids[TASK_17])));
	}
	start_for(TASK_3, 850);
	CHECK_EQ(sim_finish()->counts.salvaged, 1);
	CHECK(seen.came_from[one->index] == two);
	CHECK_EQ(seen.starts[TASK_3], 2);
	CHECK_EQ(seen.starts[TASK_13], 2);
	CHECK_EQ(seen.starts[TASK_11], 1);
	CHECK_EQ(seen.starts[TASK_17], 1);
}
