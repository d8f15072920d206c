// SPDX-License-Identifier: MIT
/* Seats and chunks: hosts that share a device, a full one, and what a commit may touch. */
#include "media.h"

/* Each is a quarter of a MiB. */
#define LARGE (STORE_FACT_MAX - sizeof(struct record_header))

static void become_host(uint64_t number)
{
	other_machine = number;
	site.path = attach_loop(512);
}

/* How many large facts the next writer can store. It leaves nothing behind. */
static uint64_t room(void)
{
	static uint64_t id = 1000;
	uint64_t n = 0;
	int err;

	fixed_size = LARGE;
	CHECK_EQ(try_open(KEY, ++id), 0);
	for (err = try_copy(0, 0); !err; n += !err)
		err = try_add(n, n + 1);
	CHECK_EQ(err, -ENOSPC);
	CHECK_EQ(area_close(&area), 0);
	if (n)
		check_area(id, 0, n);
	CHECK_EQ(site_retire(&site, KEY, id), 0);
	return n;
}

VOLUME_TEST(full_volume_keeps_what_was_committed)
{
	uint64_t all = room();

	CHECK_GE(all * LARGE, image_size / 100 * 97);
	start_area(1, 0, 150);
	CHECK_EQ(try_copy(0, 150), -ENOSPC);
	writer_drop(&area.writer);
	check_area(1, 0, 150);
	CHECK_EQ(try_copy(140, 200), 0);
	check_area(1, 140, 200);
	CHECK_EQ(area_close(&area), 0);
	CHECK_EQ(room(), all - 62);
}

static int write_on(void)
{
	int err = try_add(100, 101);

	writer_drop(&area.writer);
	return err != -ENOENT || area_close(&area);
}

TEST(frozen_writer_keeps_its_chunks_until_it_signs_off)
{
	uint64_t all;
	pid_t frozen;

	make_site(ON_DEVICE);
	all = room();
	frozen = frozen_writer(1, 100, write_on);
	become_host(1);
	CHECK_EQ(only_area().writer, WRITER_UNKNOWN);
	check_area(1, 0, 100);
	CHECK_EQ(site_retire(&site, KEY, 1), 0);
	CHECK_LE(room(), all - 100);

	write_area(2, 500, 600);
	kill(frozen, SIGCONT);
	CHECK_EQ(await(frozen), 0);
	CHECK_EQ(only_area().id, 2);
	check_area(2, 500, 600);
	CHECK_EQ(site_retire(&site, KEY, 2), 0);
	CHECK_EQ(room(), all);
}

TEST(dead_hosts_chunks_come_back_when_it_has_rebooted)
{
	uint64_t all;

	make_site(ON_DEVICE);
	all = room();
	kill_writer(frozen_writer(1, 100, NULL));
	become_host(1);
	CHECK_EQ(site_free(&site, KEY), 0);
	CHECK_LE(room(), all - 100);

	/* The same boot through another device file has not seen the writer's locks go. */
	become_host(0);
	CHECK_LE(room(), all - 100);
	other_boot = 1;
	CHECK_EQ(room(), all);
	become_host(1);
	CHECK_EQ(room(), all);
}

TEST(seats_run_out)
{
	uint64_t id = 1;
	int err;

	make_site(ON_DEVICE);
	for (; !(err = try_open(KEY, id)); id++)
		CHECK_EQ(area_close(&area), 0);
	CHECK_EQ(err, -EUSERS);
	CHECK_EQ(areas().count, image_size / (2 * MIB));
	CHECK_EQ(site_retire(&site, KEY, 20), 0);
	other_machine = 1;
	CHECK_EQ(try_open(KEY, id), -EUSERS);
	other_machine = 0;
	CHECK_EQ(try_open(KEY, id), 0);
}

VOLUME_TEST(late_writes_to_a_seats_door_and_caller_change_nothing)
{
	const uint64_t loser = 12345;

	start_area(1, 0, 100);
	for (unsigned int seat = 0; seat < ROW; seat++) {
		overwrite(IMAGE, raw_sector(seat, SEAT_DOOR), &loser, sizeof(loser));
		overwrite(IMAGE, raw_sector(seat, SEAT_CALLER), &loser, sizeof(loser));
	}
	CHECK_EQ(try_add(100, 200), 0);
	CHECK_EQ(area_close(&area), 0);
	write_area(2, 200, 300);
	check_area(1, 0, 200);
	check_area(2, 200, 300);
}

VOLUME_TEST(either_copy_of_a_deed_is_enough)
{
	for (enum seat_sector copy = SEAT_DEED; copy <= SEAT_MIRROR; copy++) {
		start_area(1 + copy, 0, 10000);
		for (uint64_t n = 10000; n < 10010; n++)
			CHECK_EQ(try_add(n, n + 1), 0);
		overwrite(IMAGE, raw_sector(area.tenant.seat, copy) + 100, "damage", 6);
		check_area(1 + copy, 0, 10010);
		CHECK_EQ(area_close(&area), 0);
	}
}

TEST(writer_stops_at_a_new_formatting)
{
	make_site(ON_DEVICE);
	start_area(1, 0, 100);
	format_device(site.path);
	CHECK_EQ(try_add(100, 101), -ENOENT);
	CHECK_EQ(area_close(&area), 0);
	CHECK_EQ(site_identify(&site).state, SITE_BLANK);
}

static void check_sectors_are_written_once(unsigned int sector)
{
	char *image, *before;
	uint64_t start;

	medium = ON_DEVICE;
	site.path = attach_loop(sector);
	format_device(site.path);
	image = map_image();
	start_area(1, 0, 3);
	start = raw_chunk(&area.tenant.raw, 1);
	for (uint64_t n = 3; n < 40; n++) {
		size_t used = area.writer.committed;

		CHECK(used && !(used % sector));
		CHECK(!memcmp(image + start, "filchseg", 8));
		before = xmemdup(image + start, used);
		CHECK_EQ(try_add(n, n + 1), 0);
		CHECK(!memcmp(before, image + start, used));
		free(before);
	}
	check_area(1, 0, 40);
}

TEST(commits_share_no_small_sector)
{
	check_sectors_are_written_once(512);
}

TEST(commits_share_no_large_sector)
{
	check_sectors_are_written_once(4096);
}

TEST(large_device_has_large_chunks)
{
	image_size = 40 * GIB;
	make_site(ON_DEVICE);
	write_area(1, 0, 100000);
	CHECK_EQ(area.tenant.raw.label.chunk_size, MIB);
	check_area(1, 0, 100000);
}

static void write_without(int call)
{
	make_site(ON_DEVICE);
	forbid(call, SCMP_ACT_ERRNO(EPERM));
	write_area(1, 0, 100000);
	check_area(1, 0, 100000);
}

TEST(device_without_io_uring)
{
	write_without(SCMP_SYS(io_uring_setup));
}

TEST(device_with_io_uring_refused_after_setup)
{
	write_without(SCMP_SYS(io_uring_enter));
}

TEST(device_is_written_through_io_uring)
{
	disk_open(&disk, true);
	if (!disk.has_ring)
		SKIP("io_uring is not allowed here");
	write_without(SCMP_SYS(pwrite64));
}
