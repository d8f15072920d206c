// SPDX-License-Identifier: MIT
/* Which stores fail together: on real mounts and loop devices, and in a made-up /sys. */
#include <linux/blkpg.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "job/steps.h"
#include "mounts.h"
#include "store/measure.h"

static struct device found(const char *path)
{
	struct device device;

	CHECK_EQ(device_find(path, &device), 0);
	CHECK_GE(device.count, 1);
	return device;
}

static bool one_domain(struct device a, struct device b)
{
	struct store_spec specs[2] = { 0 };
	struct device devices[] = { a, b };
	struct candidate stores[2];

	device_candidates(specs, devices, 2, 0, stores);
	return stores[0].domain == stores[1].domain;
}

static void add_partition(int disk, int number)
{
	struct blkpg_partition part = { .start = (long long)(number * MIB),
					.length = MIB,
					.pno = number };
	struct blkpg_ioctl_arg arg = { .op = BLKPG_ADD_PARTITION,
				       .datalen = sizeof(part),
				       .data = &part };

	CHECK(!ioctl(disk, BLKPG, &arg));
}

TEST(folders_links_and_bind_mounts)
{
	struct device device;

	SHELL("mkdir -p a b lower upper work; ln -s a link");
	CHECK(one_domain(found("a"), found("b")));
	CHECK(one_domain(found("a"), found("link")));
	CHECK_EQ(device_find("none", &device), -ENOENT);
	mount_on("in memory", "one", "tmpfs", 0, NULL);
	mount_on("more", "two", "tmpfs", 0, NULL);
	mount_on("in memory/bound", "a", NULL, MS_BIND, NULL);
	CHECK_STR(found("in memory").name, "memory");
	CHECK(one_domain(found("in memory"), found("more")));
	CHECK(one_domain(found("in memory/bound"), found("a")));
}

TEST(loop_devices_and_their_partitions_rest_on_their_files)
{
	int fd, other;
	char *here = loop_on("image", &fd), *in_memory;

	mount_on("memory", "memory", "tmpfs", 0, NULL);
	in_memory = loop_on("memory/image", &other);
	CHECK(one_domain(found(here), found(".")));
	CHECK_STR(found(in_memory).name, "memory");
	CHECK(!unlink("memory/image"));
	CHECK_STR(found(in_memory).name, "memory");
	add_partition(other, 1);
	WAIT_FOR(test_exists(xformat("%sp1", in_memory)));
	CHECK_STR(found(xformat("%sp1", in_memory)).name, "memory");
}

TEST(a_file_system_on_a_loop_device_and_an_overlay)
{
	char *loop;
	int fd;

	mount_on("memory", "memory", "tmpfs", 0, NULL);
	loop = loop_on("memory/image", &fd);
	SHELL(xformat("mkfs.ext4 -q %s; mkdir lower upper work", loop));
	mount_on("ext4", loop, "ext4", 0, NULL);
	CHECK_STR(found("ext4").name, "memory");
	mount_on("both", "overlay", "overlay", 0,
		 xformat("lowerdir=ext4,upperdir=%s/upper,workdir=work", get_current_dir_name()));
	CHECK(one_domain(found("both"), found(".")));
}

/* What a folder would rest on, were it on the made-up disk @disk. */
static struct device on_disk(const char *disk)
{
	struct device device;
	struct stat st;

	CHECK(!stat(".", &st));
	SHELL(xformat("mkdir -p sys/dev/block; ln -sfn ../../%s sys/dev/block/%u:%u", disk,
		      major(st.st_dev), minor(st.st_dev)));
	CHECK_EQ(device_find_in("sys", "mounts", ".", &device), 0);
	return device;
}

TEST(volumes_that_share_a_disk)
{
	SHELL("mkdir sys; cd sys; mkdir -p sd{a,b,c}/p{1,2} dm-{0,1,2}/slaves;"
	      "touch sd{a,b,c}/p{1,2}/partition; ln -s ../../sda/p1 ../../sdb/p2 dm-0/slaves;"
	      "ln -s ../../dm-0 dm-1/slaves; ln -s ../../sdb/p1 ../../sdc dm-2/slaves");
	CHECK_STR(on_disk("dm-1").name, "sda+sdb");
	CHECK(one_domain(on_disk("sda/p1"), on_disk("sda/p2")));
	CHECK(!one_domain(on_disk("sda/p1"), on_disk("sdb/p1")));
	CHECK(one_domain(on_disk("dm-1"), on_disk("sda/p2")));
	CHECK(one_domain(on_disk("dm-1"), on_disk("sdb/p1")));
	CHECK(one_domain(on_disk("dm-1"), on_disk("dm-2")));
	CHECK(!one_domain(on_disk("dm-1"), on_disk("sdc")));
}

TEST(namespaces_go_by_their_id)
{
	SHELL("mkdir sys; cd sys; mkdir -p nvme{0,1,2}n1/device nvme3n1/device/nvme4;"
	      "echo eui.1 >nvme0n1/wwid; echo pcie >nvme0n1/device/transport;"
	      "echo uuid.2 | tee nvme{1,3}n1/wwid; echo uuid.3 >nvme2n1/wwid;"
	      "echo tcp | tee nvme{1,2}n1/device/transport nvme3n1/device/nvme4/transport");
	CHECK(!on_disk("nvme0n1").shared);
	CHECK(on_disk("nvme1n1").shared && on_disk("nvme3n1").shared);
	CHECK(one_domain(on_disk("nvme1n1"), on_disk("nvme3n1")));
	CHECK(!one_domain(on_disk("nvme1n1"), on_disk("nvme2n1")));
}

TEST(scsi_disks_go_by_their_id_only_on_a_fabric)
{
	SHELL("mkdir sys; cd sys; for d in session1/sda rport-1/sdb usb/sd{c,d}; do "
	      "mkdir -p $d/device; echo naa.1 >$d/device/wwid; done");
	CHECK(on_disk("session1/sda").shared && !on_disk("usb/sdc").shared);
	CHECK(one_domain(on_disk("session1/sda"), on_disk("rport-1/sdb")));
	CHECK(!one_domain(on_disk("usb/sdc"), on_disk("usb/sdd")));
}

static const char *mounted(const char *source, const char *type, const char *options)
{
	char *here = get_current_dir_name();
	struct device device;

	test_write("mounts", xformat("old %s tmpfs rw 0 0\n%s %s %s %s 0 0\nroot / tmpfs rw 0 0\n",
				     here, source, here, type, options));
	CHECK_EQ(device_find_in("sys", "mounts", ".", &device), 0);
	return xformat("%s%s", device.name, device.shared ? ", shared" : "");
}

TEST(network_file_systems_go_by_their_server)
{
	CHECK_STR(mounted("filer:/a", "nfs4", "rw,clientaddr=192.0.2.1,addr=192.0.2.7,hard"),
		  "server 192.0.2.7, shared");
	CHECK_STR(mounted("//filer/b", "cifs", "rw"), "server filer, shared");
	CHECK_STR(mounted("me@filer:c", "fuse.sshfs", "rw"), "server filer, shared");
	CHECK_STR(mounted("192.0.2.8@o2ib:/d", "lustre", "rw"), "server 192.0.2.8@o2ib, shared");
	CHECK_STR(mounted("scratch", "gpfs", "rw"), "gpfs scratch, shared");
	CHECK_STR(mounted("tank/e", "zfs", "rw"), "zfs tank");
}

TEST(btrfs_rests_on_all_its_disks)
{
	struct stat st;
	int fd;
	char *loop = loop_on("image", &fd);

	CHECK(!fstat(fd, &st));
	SHELL(xformat("mkdir sys; cd sys; mkdir -p sda sdb dev/block fs/btrfs/1/devices;"
		      "ln -s $PWD/sd? fs/btrfs/1/devices; ln -s $PWD/sdb dev/block/%u:%u",
		      major(st.st_rdev), minor(st.st_rdev)));
	CHECK_STR(mounted(loop, "btrfs", "rw"), "sda+sdb");
	CHECK_STR(mounted(loop, "fuseblk", "rw"), "sdb");
}

TEST(names_override_devices_and_only_local_stores_have_a_node)
{
	struct store_list list = { 0 };
	struct device devices[] = { found("."), found("."), found("."), found("/dev/shm") };
	struct candidate stores[4];

	CHECK(!store_list_add(&list, "a") && !store_list_add(&list, "b,domain=x") &&
	      !store_list_add(&list, "c,domain=y") && !store_list_add(&list, "d,domain=x"));
	devices[0].shared = false;
	devices[3].shared = true;
	device_candidates(list.specs, devices, 4, 7, stores);
	CHECK(stores[0].domain != stores[1].domain && stores[1].domain != stores[2].domain);
	CHECK(stores[1].domain == stores[3].domain);
	CHECK(stores[0].node == 7 && !stores[3].node);
}

TEST(load_is_the_disks_accesses)
{
	_Alignas(4096) char block[4096];
	struct device device = { .count = 1 }, memory = found("/dev/shm");
	struct load_meter meter = { 0 };
	uint64_t start = now_ns(), ns;
	double load;
	int fd;
	char *loop = loop_on("image", &fd);

	snprintf(device.parts[0].disk, sizeof(device.parts[0].disk), "%s", strrchr(loop, '/') + 1);
	fd = open(loop, O_RDONLY | O_DIRECT);
	CHECK(measure_load(&meter, &device) == LOAD_UNKNOWN);
	for (int i = 0; i < 200; i++)
		CHECK_EQ(pread(fd, block, sizeof(block), 0), sizeof(block));
	load = measure_load(&meter, &device);
	CHECK(load >= 200.0 * SEC / (double)(now_ns() - start));
	CHECK(measure_load(&meter, &memory) == LOAD_UNKNOWN);
	CHECK_EQ(measure_latency(loop, &ns), 0);
	CHECK(ns > 0 && ns < now_ns() - start);
}
