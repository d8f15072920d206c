// SPDX-License-Identifier: MIT
/* filch store init, on loop devices. */
#include <sched.h>
#include <sys/mount.h>

#include "media.h"

#define INIT(...) prog_run(built("bin/filch"), "store", "init", __VA_ARGS__)

static void attach(void)
{
	medium = ON_DEVICE;
	site.path = attach_loop(512);
}

static void check_refused(const char *option, int status, const char *cause)
{
	char *before = fingerprint();

	CHECK_HAS(CHECK_EXIT(INIT(option, site.path), status)->err, cause);
	CHECK_STR(fingerprint(), before);
}

static void make_ext4(void)
{
	if (prog_run("/sbin/mkfs.ext4", "-q", "-E", "lazy_itable_init=0", site.path)->status)
		SKIP("mkfs.ext4 does not work here");
}

TEST(device_is_a_store_only_after_it)
{
	attach();
	CHECK_EQ(site_identify(&site).state, SITE_UNFORMATTED);
	CHECK_EQ(try_open(KEY, 1), -EMEDIUMTYPE);
	CHECK_HAS(CHECK_EXIT(INIT(site.path), 0)->out, "is an empty store of 64");
	CHECK_EXIT(INIT(site.path), 0);
	write_area(1, 0, 100);
	check_area(1, 0, 100);
}

TEST(file_system_is_refused)
{
	attach();
	make_ext4();
	check_refused("--force", EX_DATAERR, "holds a file system or volume (ext4)");
}

TEST(store_that_became_a_file_system_is_not_written)
{
	char *before;

	make_site(ON_DEVICE);
	write_area(1, 0, 100);
	make_ext4();
	before = fingerprint();
	CHECK_EQ(try_open(KEY, 2), -EMEDIUMTYPE);
	CHECK_STR(fingerprint(), before);
}

TEST(partition_table_is_refused)
{
	/* One Linux partition of 2048 sectors, from sector 2048. */
	const unsigned char entry[16] = { [4] = 0x83, [9] = 8, [13] = 8 };

	attach();
	overwrite(IMAGE, 446, entry, sizeof(entry));
	overwrite(IMAGE, 510, "\x55\xaa", 2);
	check_refused("--force", EX_DATAERR, "holds a partition table (dos)");
}

TEST(mounted_device_is_refused)
{
	attach();
	make_ext4();
	CHECK_EQ(mkdir("here", 0700), 0);
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount(site.path, "here", "ext4", MS_RDONLY, NULL))
		SKIP("mounting is not allowed here");
	check_refused("--force", EX_IOERR,
		      xformat("is mounted on %s/here", get_current_dir_name()));
}

TEST(device_in_use_is_refused)
{
	attach();
	CHECK_GE(open(site.path, O_RDONLY | O_EXCL), 0);
	check_refused("--force", EX_IOERR, "is in use");
}

TEST(jobs_store_takes_force_and_a_running_job_is_refused)
{
	make_site(ON_DEVICE);
	start_area(1, 0, 100);
	check_refused("--force", EX_IOERR, "in use by a running job");
	CHECK_EQ(area_close(&area), 0);
	check_refused("--", EX_DATAERR, "holds a job's store");
	CHECK_EXIT(INIT("--force", site.path), 0);
	CHECK_EQ(site_identify(&site).state, SITE_BLANK);
}

TEST(unfenced_writer_takes_force)
{
	make_site(ON_DEVICE);
	other_machine = 1;
	kill_writer(frozen_writer(1, 100, NULL));
	WAIT_FOR(only_area().writer == WRITER_GONE);
	other_machine = 0;
	CHECK_EQ(site_free(&site, KEY), 0);
	check_refused("--", EX_DATAERR, "never signed off (1)");
	CHECK_EXIT(INIT("--force", site.path), 0);
}

TEST(small_device_is_refused)
{
	image_size = MIB;
	attach();
	check_refused("--", EX_IOERR, "too small");
}

TEST(what_is_no_device_is_refused)
{
	test_write("file", "mine");
	CHECK_HAS(CHECK_EXIT(INIT("file"), EX_USAGE)->err, "not a block device");
	CHECK_STR(test_read("file", NULL), "mine");
	CHECK_HAS(CHECK_EXIT(INIT("nowhere"), EX_IOERR)->err, "cannot find");
	CHECK_HAS(CHECK_EXIT(INIT("--force"), EX_USAGE)->err, "takes one device");
}
