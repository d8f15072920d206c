// SPDX-License-Identifier: MIT
/* What tests/store/guests.c has its two guests do, each on its own NVDIMM and on one namespace. */
#include "../media.h"

#define PMEM "/dev/pmem0"
#define NAMESPACE "/dev/nvme0n1"
#define MAPPED "/dev/mapper/faulty"
#define NQN "nqn.2027-01.test.filch:store"

static void shell(const char *script)
{
	CHECK_EXIT(prog_run("sh", "-ec", script), 0);
}

static uint64_t guest(void)
{
	return strtoull(getenv("VM_GUEST") ?: "", NULL, 10);
}

/* These tests format devices, which only the rig has to spare. */
__attribute__((constructor)) static void insist_on_the_rig(void)
{
	if (!guest() || !test_exists("/rig/command"))
		exit(refuse(EX_USAGE, "this program runs only in a guest of tools/vm/vm.sh"));
}

static void cue(const char *name)
{
	test_write(xformat("/shared/%s", name), "");
}

static void await_cue(const char *name)
{
	char *path = xformat("/shared/%s", name);

	while (!test_exists(path))
		usleep(50000);
}

static void meet(const char *name)
{
	cue(xformat("%s-%d", name, (int)guest()));
	await_cue(xformat("%s-%d", name, 3 - (int)guest()));
}

static void init_device(const char *path)
{
	site.path = path;
	CHECK_EXIT(prog_run(built("bin/filch"), "store", "init", path), 0);
}

static void load_nvdimm(const char *device)
{
	shell("modprobe -a nfit nd_pmem dax_pmem device_dax");
	WAIT_FOR(test_exists(device));
}

TEST_LIMIT(pmem_as_a_block_device, 200)
{
	load_nvdimm(PMEM);
	init_device(PMEM);
	write_area(1, 0, 20000);
	check_area(1, 0, 20000);
}

TEST_LIMIT(pool_on_a_dax_file_system, 200)
{
	shell("modprobe -a ext4 crc32c_generic; ndctl create-namespace -f -e namespace0.0 -m fsdax\n"
	      "mkfs.ext4 -q -b 4096 -O ^has_journal " PMEM "; mkdir /pmem; mount -o dax " PMEM
	      " /pmem");
	IN_A_PROCESS(check_pool_keeps_its_store("/pmem/pool"));
	shell("umount /pmem; mount -o dax=never " PMEM " /pmem");
	check_no_store("/pmem/pool");
}

TEST_LIMIT(pool_on_a_dax_device, 200)
{
	load_nvdimm(PMEM);
	shell("ndctl create-namespace -f -e namespace0.0 -m devdax");
	check_pool_keeps_its_store("/dev/dax0.0");
}

TEST_LIMIT(pool_outlives_a_reset, 200)
{
	load_nvdimm("/dev/dax0.0");
	open_pool("/dev/dax0.0", 2);
	CHECK_EQ(only_area().writer, WRITER_GONE);
	check_area(1, 0, 10000);
}

static void remap(const char *target)
{
	shell(xformat("dmsetup --noudevsync load faulty --table '0 %zu %s'\n"
		      "dmsetup --noudevsync resume faulty",
		      image_size / 512, target));
}

static char *map_a_loop(void)
{
	char *loop;

	shell("modprobe -a loop dm-flakey dm-delay");
	loop = attach_loop(512);
	shell(xformat(
		"dmsetup --noudevsync create faulty --table '0 %zu linear %s 0'; dmsetup mknodes",
		image_size / 512, loop));
	init_device(MAPPED);
	return loop;
}

static int die_in_mid_write(void)
{
	static char fact[STORE_FACT_MAX];

	/* More than the writer's buffer, so that a write starts. It lies within the claimed chunks.
	 */
	fixed_size = 200 * KIB;
	for (int i = 0; i < 3; i++)
		CHECK_EQ(writer_add(&area.writer, fact, make_fact(0, fact)), 0);
	return raise(SIGKILL);
}

TEST_LIMIT(device_that_fails_and_then_is_slow, 200)
{
	char *loop = map_a_loop(), *sound = xformat("linear %s 0", loop);
	uint64_t started;
	pid_t pid;

	start_area(1, 0, 1000);
	remap(xformat("flakey %s 0 0 1000 1 error_writes", loop));
	CHECK_EQ(try_add(1000, 2000), -EIO);
	writer_drop(&area.writer);
	CHECK_EQ(put_manifest("second"), -EIO);
	CHECK_EQ(try_copy(0, 2000), -EIO);
	writer_drop(&area.writer);
	check_area(1, 0, 1000);
	CHECK_STR(only_area().manifest, "first");
	remap(sound);
	CHECK_EQ(try_copy(500, 20000), 0);
	CHECK_EQ(area_close(&area), 0);
	check_area(1, 500, 20000);
	CHECK_EQ(site_retire(&site, KEY, 1), 0);

	/* The writer counts as live until its last write has landed, however long it is dead. */
	pid = frozen_writer(2, 30000, die_in_mid_write);
	remap(xformat("delay %s 0 0 %s 0 3000", loop, loop));
	started = now_ns();
	kill(pid, SIGCONT);
	CHECK_EQ(await(pid), 128 + SIGKILL);
	WAIT_FOR(only_area().writer == WRITER_GONE);
	CHECK_GE(now_ns() - started, 3 * SEC);
}

TEST_LIMIT(export_a_namespace, 200)
{
	shell("modprobe -a nvmet-tcp loop; mount -t configfs none /sys/kernel/config\n"
	      "truncate -s 64M /tmp/namespace; cd /sys/kernel/config/nvmet\n"
	      "s=subsystems/" NQN
	      "; mkdir $s $s/namespaces/1 ports/1; echo 1 >$s/attr_allow_any_host\n"
	      "losetup -f --show /tmp/namespace >$s/namespaces/1/device_path\n"
	      "echo 1 >$s/namespaces/1/enable; cd ports/1; echo tcp >addr_trtype; echo ipv4 >addr_adrfam\n"
	      "echo 10.0.0.1 >addr_traddr; echo 4420 >addr_trsvcid; ln -s ../../$s subsystems/");
	init_device("/dev/loop0");
	cue("exported");
}

static void connect_namespace(void)
{
	await_cue("exported");
	shell("modprobe nvme-tcp\n"
	      "printf transport=tcp,traddr=10.0.0.1,trsvcid=4420,nr_io_queues=1,nqn=" NQN
	      " >/dev/nvme-fabrics");
	WAIT_FOR(test_exists(NAMESPACE));
	site.path = NAMESPACE;
}

TEST_LIMIT(two_hosts_write_at_once, 300)
{
	uint64_t me = guest(), other = 3 - me;

	connect_namespace();
	meet("connected");
	start_area(me, 0, 10);
	for (uint64_t round = 1; round <= 4; round++)
		CHECK_EQ(try_copy(me * 100000, me * 100000 + round * 2500), 0);
	meet("written");
	CHECK_EQ(areas().count, 2);
	CHECK_EQ(areas().area[me - 1].writer, WRITER_LIVE);
	CHECK_EQ(areas().area[other - 1].writer, WRITER_UNKNOWN);
	CHECK_STR(areas().area[other - 1].manifest, "first");
	check_area(other, other * 100000, other * 100000 + 10000);
	meet("checked");
	if (me == 1)
		CHECK_EQ(area_close(&area), 0);
}

TEST_LIMIT(rebooted_host_fences_its_writer, 300)
{
	connect_namespace();
	CHECK_EQ(areas().area[1].writer, WRITER_GONE);
	check_area(2, 200000, 210000);
	write_area(3, 0, 100);
	shell("echo 1 >/sys/class/nvme/nvme0/delete_controller");
	cue("fenced");
}

TEST_LIMIT(other_host_learns_of_the_fence, 300)
{
	site.path = NAMESPACE;
	CHECK_EQ(areas().area[1].writer, WRITER_UNKNOWN);
	cue("ready-for-reset");
	await_cue("fenced");
	CHECK_EQ(areas().area[1].writer, WRITER_GONE);
	check_area(3, 0, 100);
	shell("echo 1 >/sys/class/nvme/nvme0/delete_controller");
}
