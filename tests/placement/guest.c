// SPDX-License-Identifier: MIT
/* Device-mapper and NVMe over TCP, as a real kernel shows them. */
#include "harness.h"

static const char in_guest[] =
	"set -e; modprobe -a loop brd dm-mod dm-delay nvmet-tcp nvme-tcp\n"
	"mount -t configfs none /sys/kernel/config || true; cd /sys/kernel/config/nvmet\n"
	"mkdir subsystems/s ports/1; echo 1 >subsystems/s/attr_allow_any_host\n"
	"for n in 1 2; do mkdir subsystems/s/namespaces/$n; cd subsystems/s/namespaces/$n\n"
	"  echo -n /dev/ram$n >device_path; echo 1 >enable; cd ../../../..; done\n"
	"cd ports/1; echo tcp >addr_trtype; echo ipv4 >addr_adrfam; echo 127.0.0.1 >addr_traddr\n"
	"echo 4420 >addr_trsvcid; ln -s /sys/kernel/config/nvmet/subsystems/s subsystems/s; cd /tmp\n"
	"echo transport=tcp,traddr=127.0.0.1,trsvcid=4420,nqn=s >/dev/nvme-fabrics\n"
	"until [ -b /dev/nvme0n1 ] && [ -b /dev/nvme0n2 ]; do sleep 0.1; done\n"
	"map() { dmsetup create --noudevsync $1 --table \"0 2048 $2\"; }\n"
	"map slow 'delay /dev/ram0 0 100'; map over 'linear /dev/nvme0n1 0'\n"
	"filch store plan --json --reliability 0.9999 --store /dev/dm-0 --store /dev/nvme0n1 \\\n"
	"  --store /dev/dm-1 --store /dev/nvme0n2 >/shared/plan\n"
	"dmsetup remove --noudevsync slow over; echo 1 >/sys/class/nvme/nvme0/delete_controller\n";

static const char *asked(const char *filter)
{
	return CHECK_EXIT(prog_run("jq", "-jc", filter, "vm/shared/plan"), 0)->out;
}

TEST_LIMIT(mapped_and_remote_devices, 400)
{
	CHECK_EXIT(prog_start(in_source("tools/vm/vm.sh"), "-b", built("."), "-d", "vm", "sh", "-c",
			      in_guest),
		   0);
	CHECK_STR(asked("[.stores[].device]"), "[\"ram0\",\"nvme0n1\",\"nvme0n1\",\"nvme0n2\"]");
	CHECK_STR(asked("[.stores[].shared]"), "[false,true,true,true]");
	CHECK_STR(asked(".stores[0] | [.latency_ns > 9e7, .closeness, .role]"),
		  "[true,0,\"unused\"]");
	CHECK_STR(asked("[.replicas, .stores[3].role != \"unused\"]"), "[2,true]");
}
