// SPDX-License-Identifier: MIT
/* Real persistent memory, device-mapper faults and NVMe over TCP, in two guests. See guest/. */
#include "module/host.h"

static const char script[] =
	"play() { for test; do \"$B/tests/store/guest-checks\" $test || exit; done; }\n"
	"case $VM_GUEST.$VM_BOOT in\n"
	"1.1) play export_a_namespace pmem_as_a_block_device pool_on_a_dax_file_system\n"
	"     play two_hosts_write_at_once other_host_learns_of_the_fence;;\n"
	"2.1) play device_that_fails_and_then_is_slow pool_on_a_dax_device two_hosts_write_at_once\n"
	"     touch /shared/idle; sleep 600;;\n"
	"2.2) play pool_outlives_a_reset rebooted_host_fences_its_writer;;\n"
	"esac\n";

TEST_LIMIT(stores_on_an_nvdimm_and_a_shared_namespace, 500)
{
	struct prog *rig = RIG("-n2", "-f", "sh", "-c", script);

	await_cue(rig, "idle");
	await_cue(rig, "ready-for-reset");
	control("2", "reset");
	check_passed(rig);
	CHECK_EQ(test_count(rig->out, ": ok 1"), 10);
}
