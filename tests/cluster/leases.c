// SPDX-License-Identifier: MIT
/* Who is taken for dead and who is not, and how a node comes back. */
#include <jansson.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "busy.h"

static void outlast_the_lease(void)
{
	await_time(now_ns() + 2 * NODE_LEASE_NS);
}

/* The id under which the job folder lists @node, or NULL. */
static const char *listed_id(struct prog *node)
{
	json_t *member, *bulletin = json_load_file(JOB "/cluster.json", 0, NULL);
	size_t i;

	json_array_foreach(json_object_get(bulletin, "members"), i, member)
		if (!strcmp(json_string_value(json_object_get(member, "address")),
			    node_address(node)))
			return json_string_value(json_object_get(member, "id"));
	return NULL;
}

static void check_fence(size_t count, size_t sleeper)
{
	struct nodes all = { .argv = HALVES };
	const char *old_id, *new_id;
	struct leaf_runs before;
	struct pids old_workers;
	struct prog *node;

	busy_add(&all, count);
	node = all.at[sleeper];
	WAIT_FOR((old_id = listed_id(node)));
	old_workers = node_pids(node, "filch-worker");
	before = safe_leaves();
	node_freeze(node);
	WAIT_FOR(nodes_said(&all, SAID_LOST));
	await_marks(10);
	node_thaw(node);
	WAIT_FOR((new_id = listed_id(node)) && strcmp(new_id, old_id) != 0);
	WAIT_FOR(is_working(node, &old_workers));
	CHECK(!pid_alive(old_workers.pid[0]));
	busy_finish(&all);
	CHECK_HAS(node->err, SAID_FENCED);
	CHECK_EQ(nodes_stats(&all).fences, 1);
	CHECK_EQ(leaves_redone(&before), 0);
	check_replay(&all);
}

TEST(a_frozen_node_is_fenced_and_rejoins_under_a_new_id)
{
	check_fence(3, 1);
}

TEST(so_is_a_frozen_broker)
{
	check_fence(3, 0);
}

TEST(so_is_the_broker_of_two)
{
	check_fence(2, 0);
}

TEST(a_broker_that_wakes_after_the_end_harms_nothing)
{
	struct nodes all = { .argv = HALVES };

	busy_add(&all, 3);
	node_freeze(all.at[0]);
	flag_lower(SLOW);
	WAIT_FOR(!pid_alive(all.at[1]->pid) && !pid_alive(all.at[2]->pid));
	node_thaw(all.at[0]);
	busy_finish(&all);
	check_replay(&all);
}

TEST(all_nodes_frozen_together_lose_nobody)
{
	struct nodes all = { .argv = HALVES };

	busy_add(&all, 3);
	for (size_t i = 0; i < all.count; i++)
		node_freeze(all.at[i]);
	outlast_the_lease();
	for (size_t i = 0; i < all.count; i++)
		node_thaw(all.at[i]);
	await_marks(30);
	busy_finish(&all);
	check_undisturbed(&all);
}

TEST(spinning_workers_are_no_death)
{
	struct nodes all = { .argv = PLAY("R +a +b +c +d +e *go =a =b =c =d =e", "a *go", "b *go",
					  "c *go", "d *go", "e *go"),
			     .workers = 2 };

	nodes_add(&all, 3);
	WAIT_FOR(test_count(test_read(MARKS, NULL), " at go") == 6);
	outlast_the_lease();
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "R(a b c d e)\n");
	check_undisturbed(&all);
}

/* To the other nodes, this is a driver that waits for its pages to come back from swap. */
static pid_t stall_links(const struct prog *node)
{
	const char *command = xformat("grep -l filch-links /proc/%d/task/*/comm", node->pid);
	const char *path = CHECK_EXIT(prog_run("sh", "-c", command), 0)->out;
	pid_t thread = (pid_t)strtol(strstr(path, "task/") + strlen("task/"), NULL, 10);

	if (ptrace(PTRACE_SEIZE, thread, NULL, NULL))
		SKIP("cannot stall a thread: ptrace: %m");
	CHECK(!ptrace(PTRACE_INTERRUPT, thread, NULL, NULL));
	CHECK_EQ(waitpid(thread, NULL, __WALL), thread);
	return thread;
}

TEST(a_slow_driver_is_no_death)
{
	struct nodes all = { .argv = HALVES };

	busy_add(&all, 3);
	for (size_t i = 0; i < 2; i++) {
		pid_t thread = stall_links(all.at[i]);

		outlast_the_lease();
		CHECK(!ptrace(PTRACE_DETACH, thread, NULL, NULL));
	}
	busy_finish(&all);
	check_undisturbed(&all);
	CHECK_EQ(leaf_runs().starts, LEAVES);
}

/* With the links stalled, only the new agent's pulses can keep the lease. */
TEST(a_killed_lease_agent_is_replaced)
{
	struct nodes all = { .argv = HALVES };
	pid_t thread;

	busy_add(&all, 2);
	for (size_t kills = 0; kills < 6; kills++) {
		pid_t agent = node_pid(all.at[kills % 2], "filch-lease");

		CHECK(!kill(agent, SIGKILL));
		WAIT_FOR(!pid_alive(agent));
		node_pid(all.at[kills % 2], "filch-lease");
	}
	thread = stall_links(all.at[1]);
	outlast_the_lease();
	CHECK(!ptrace(PTRACE_DETACH, thread, NULL, NULL));
	busy_finish(&all);
	check_undisturbed(&all);
}
