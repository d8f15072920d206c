// SPDX-License-Identifier: MIT
/* Real devices, a real NVMe-oF target and a power cut, in one run of the rig. See guest/. */
#include <stdio.h>

#include "module/host.h"

#define GUEST_TESTS_PASSED 8
/* The rig's status when a guest has lost its power for good. */
#define STOPPED_EARLY 125

TEST_LIMIT(disks_a_target_and_a_node_fail, 850)
{
	struct prog *rig = RIG("-n2", "-t800", in_source("tests/replicas/guest/play.sh"));

	await_cue(rig, "ready-for-reset");
	control("2", "reset");
	await_cue(rig, "without-target-1");
	await_cue(rig, "without-target-2");
	control("2", "kill");
	test_write("vm/shared/killed", "");
	fputs(prog_wait(rig)->out, stdout);
	CHECK_STR(test_read("vm/1.status", NULL), "0\n");
	CHECK_LACKS(CHECK_EXIT(rig, STOPPED_EARLY)->out, "not ok");
	CHECK_EQ(test_count(rig->out, ": ok "), GUEST_TESTS_PASSED);
}
