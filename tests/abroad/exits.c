// SPDX-License-Identifier: MIT
/* exit() in the middle of a run, from a handler or a thread, ends that node and no other. */
#include <signal.h>

#include "harness/nodes.h"

static void add_watchdog(void)
{
	setenv("WATCHDOG", "1", 1);
}

TEST(a_thread_can_exit_on_one_node)
{
	add_watchdog();
	CHECK_EXIT(start_unnamed(1, test_prog("exits")), 9);
}

static void exit_by_handler(size_t index)
{
	struct nodes all = { .argv = ARGV(test_prog("exits"), "far") };

	nodes_add(&all, 2);
	marker("guest");
	kill(-all.at[index]->pid, SIGTERM);
	CHECK_EXIT(all.at[index], SIGTERM);
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "7\n");
}

TEST(a_handler_can_exit_on_a_node_that_has_a_loan)
{
	exit_by_handler(1);
}

TEST(or_on_the_lead)
{
	exit_by_handler(0);
}

TEST(a_thread_can_exit_in_a_cluster)
{
	struct nodes all = { .argv = ARGV(test_prog("exits"), "far") };

	nodes_add(&all, 1);
	all.prepare = add_watchdog;
	CHECK_EXIT(node_launch(&all), 9);
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "7\n");
}
