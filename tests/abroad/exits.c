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
