// SPDX-License-Identifier: MIT
/* A primary on a disk that fails, is slow or is full, beside two sound folders. */
#include <sys/mount.h>

#include "guest.h"

#define FAILING "flakey /dev/ram%d 0 0 1000 1 error_writes"

static void remap(const char *name, const char *table)
{
	shell("dmsetup --noudevsync load %s --table '0 131072 %s'\n"
	      "dmsetup --noudevsync --nolockfs resume %s",
	      name, table, name);
}

/* The folders alone fall short, so @store is wanted back if a busy host stalls it early. */
static struct prog *start_on(const char *store, const char *program)
{
	struct prog *job;

	flag_raise(SLOW);
	job = start_with(ARGV("--store", xformat("%s" BEST, store), "--store", folder_store("a"),
			      "--store", folder_store("b"), "--reliability", "0.99999",
			      "--overhead", "100", "--", test_prog(program)));
	AWAIT(replica(store).whole);
	return job;
}

static void await_rewrite(const char *store, const struct leaf_runs *saved)
{
	AWAIT(replica(store).lost && replica("a").whole && replica("b").whole);
	AWAIT(holds_all("a", saved) && holds_all("b", saved));
}

/* Long enough for several more tries to fail. */
static void check_said_once(struct prog *job, const char *store, const char *why)
{
	await_marks(200);
	finish_leaves(job);
	CHECK_EQ(said(job, xformat("%s" SAID_GIVEN_UP, store)), 1);
	CHECK(said(job, why) || said(job, "does not answer"));
	check_tidy("a", 1);
	check_tidy("b", 1);
}

static void survive_errors(const char *store, const char *name, int ram)
{
	struct prog *job = start_on(store, "leaves");
	struct leaf_runs saved = await_saved(store, 10);

	remap(name, xformat(FAILING, ram));
	await_rewrite(store, &saved);
	check_said_once(job, store, "Input/output error");
}

TEST_LIMIT(writes_to_a_device_fail, 300)
{
	map_disk("raw", 1);
	shell("filch store init /dev/mapper/raw");
	survive_errors("/dev/mapper/raw", "raw", 1);
}

TEST_LIMIT(syncs_of_a_file_system_fail, 300)
{
	map_disk("ext4", 2);
	shell("modprobe -a ext4 crc32c_generic; mkfs.ext4 -q -O ^has_journal /dev/mapper/ext4\n"
	      "mkdir /ext4; mount /dev/mapper/ext4 /ext4");
	survive_errors("/ext4", "ext4", 2);
}

TEST_LIMIT(a_store_is_full, 300)
{
	struct leaf_runs saved;
	struct prog *job;

	CHECK(!mkdir("/small", 0755) && !mount("small", "/small", "tmpfs", 0, "size=1m"));
	CHECK(!mkdir("/small/store", 0755));
	job = start_on("/small/store", "leaves");
	saved = await_saved("/small/store", 10);
	/* It goes on, to take what the job frees. */
	prog_start("sh", "-c", "while :; do cat /dev/zero >>/small/filler; sleep 1; done");
	await_rewrite("/small/store", &saved);
	check_said_once(job, "/small/store", "No space left");
	/* The last whole copy has not been given up for one that did not fit. */
	CHECK(holds_all("/small/store", &saved));
}

TEST_LIMIT(a_device_is_slow, 300)
{
	struct prog *job;

	map_disk("slow", 3);
	shell("filch store init /dev/mapper/slow");
	job = start_on("/dev/mapper/slow", "bulky");
	await_marks(2);
	remap("slow", "delay /dev/ram3 0 0 /dev/ram3 0 3000");
	AWAIT(replica("slow").lost && replica("a").whole && replica("b").whole);
	check_memory_is_bounded(job);
	flag_lower(SLOW);
	CHECK_EQ(said(CHECK_EXIT(job, 0), "slow" SAID_GIVEN_UP "the disk does not answer"), 1);
}
