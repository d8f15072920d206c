// SPDX-License-Identifier: MIT
/* What replicas have in common is handed over once. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "harness.h"
#include "store/area.h"
#include "store/scout.h"

#define KEY 7
#define FACTS 1000000

static const struct site site = { .path = "site" };
static unsigned char had[FACTS];
static uint64_t handed;

static void write_area(uint64_t id, uint64_t from, uint64_t to)
{
	static struct area area;
	struct disk disk;

	disk_open(&disk, true);
	CHECK_EQ(area_open(&area, &site, &disk, KEY, id) ?: writer_begin(&area.writer), 0);
	for (uint64_t i = from; i < to; i++)
		CHECK_EQ(writer_add(&area.writer, (uint64_t[8]){ i }, 64), 0);
	writer_whole(&area.writer);
	CHECK_EQ(writer_commit(&area.writer) ?: area_close(&area), 0);
	disk_close(&disk);
}

static void take(const void *fact, size_t size)
{
	CHECK_EQ(size, 64);
	had[*(const uint64_t *)fact] = 1;
	handed++;
}

TEST(replicas_that_begin_and_end_apart_still_share_their_middle)
{
	struct idmap seen = { 0 };
	struct reading reading = { .found = take, .seen = &seen };

	CHECK(!mkdir(site.path, 0755));
	write_area(1, 100, FACTS - 100);
	write_area(2, 0, FACTS - 200);
	write_area(3, 200, FACTS);
	for (uint64_t id = 1; id <= 3; id++) {
		uint64_t began = now_ns();

		scout_read(&site, KEY, id, &reading);
		CHECK_EQ(reading.summary.facts, FACTS - 200);
		printf("replica %d: %.3f s\n", (int)id, (double)(now_ns() - began) / SEC);
	}
	CHECK(!memchr(had, 0, FACTS));
	CHECK_LE(handed, FACTS + FACTS / 20);
}
