// SPDX-License-Identifier: MIT
#include "guest.h"

__attribute__((constructor)) static void refuse_real_machines(void)
{
	if (!rig_number("VM_GUEST") || !test_exists("/rig/command"))
		exit(refuse(EX_USAGE, "this program formats devices: run it with tools/vm/vm.sh"));
}

void map_disk(const char *name, int ram)
{
	shell("modprobe brd rd_nr=4 rd_size=65536; modprobe -a dm-flakey dm-delay\n"
	      "dmsetup --noudevsync create %s --table '0 131072 linear /dev/ram%d 0'\n"
	      "dmsetup mknodes",
	      name, ram);
}

void target_order(const char *order)
{
	test_write("/shared/order.new", order);
	CHECK(!rename("/shared/order.new", "/shared/order"));
	AWAIT(!has_cue("order"));
}

void target_connect(void)
{
	await_cue("exported");
	shell("modprobe nvme-tcp; printf transport=tcp,traddr=10.0.0.1,trsvcid=4420,nqn=replicas,"
	      "nr_io_queues=1,reconnect_delay=1 >/dev/nvme-fabrics");
	AWAIT(test_exists(NAMESPACE));
}

const char *nvdimm(void)
{
	shell("modprobe -a nfit nd_pmem dax_pmem device_dax");
	AWAIT(test_exists("/dev/pmem0") || test_exists("/dev/dax0.0"));
	if (!test_exists("/dev/dax0.0"))
		shell("ndctl create-namespace -f -e namespace0.0 -m devdax");
	return "/dev/dax0.0";
}
