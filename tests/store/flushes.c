// SPDX-License-Identifier: MIT
/*
 * Power loss on DAX. Killing a machine that emulates it keeps unflushed stores, so libpmem's calls
 * are tracked here: a line reaches the durable image by a flush and then a drain. Before each
 * drain, the image is examined with a random part of the lines that are on their way.
 */
#include "media.h"

#define LINE 64
#define SIZE (8 * MIB)

static char *memory, *durable, *crashed;
static struct site survivor;
static bool flushed[SIZE / LINE];
static unsigned int crashes;

/* What the writer has been told is durable. */
static uint64_t safe_from, safe_to;
static int safe_manifest = -1;

void *__wrap_pmem_memcpy_nodrain(void *to, const void *from, size_t size);
void *__wrap_pmem_memcpy_nodrain(void *to, const void *from, size_t size)
{
	size_t at = (uintptr_t)to - (uintptr_t)memory;

	if (size && at < SIZE)
		memset(flushed + at / LINE, true, (at + size - 1) / LINE - at / LINE + 1);
	return memcpy(to, from, size);
}

static void examine_survivor(void)
{
	struct site writers = site;

	site = survivor;
	CHECK(only_area().manifest);
	CHECK_GE(strtol(only_area().manifest, NULL, 10), safe_manifest);
	CHECK_LACKS(read_area(1), "is damaged");
	CHECK(saw_all(safe_from, safe_to));
	site = writers;
	crashes++;
}

static void crash(void)
{
	memcpy(crashed, durable, SIZE);
	for (size_t line = 0; line < SIZE / LINE; line++)
		if (flushed[line] && random() % 2)
			memcpy(crashed + line * LINE, memory + line * LINE, LINE);
	examine_survivor();
}

void __wrap_pmem_drain(void);
void __wrap_pmem_drain(void)
{
	if (safe_manifest >= 0)
		crash();
	for (size_t line = 0; memory && line < SIZE / LINE; line++)
		if (flushed[line])
			memcpy(durable + line * LINE, memory + line * LINE, LINE);
	memset(flushed, false, sizeof(flushed));
}

TEST(power_fails_at_every_drain)
{
	uint64_t live_to = 0;

	crashed = xalloc(SIZE);
	CHECK_EQ(site_in_memory(&survivor, "survivor", crashed, SIZE), 0);
	durable = xalloc(SIZE);
	memory = xalloc(SIZE);
	CHECK_EQ(site_in_memory(&site, SITE, memory, SIZE), 0);
	CHECK_EQ(try_open(KEY, 1), 0);
	for (int round = 0; round < 6; round++) {
		CHECK_EQ(put_manifest(xformat("%d", round)), 0);
		safe_manifest = round;
		crash();
		/* The copy leaves out what has been retired. */
		safe_from = live_to / 2;
		CHECK_EQ(try_copy(safe_from, live_to), 0);
		for (int batch = 0; batch < 4; batch++) {
			live_to += batch % 2 ? 1 : 3000;
			CHECK_EQ(try_add(safe_to, live_to), 0);
			safe_to = live_to;
			crash();
		}
	}
	CHECK_EQ(area_close(&area), 0);
	CHECK_GE(crashes, 100);
	CHECK(!memcmp(memory, durable, SIZE));
}

/* The pool's side, with an ordinary file that is granted MAP_SYNC. The rig has real ones. */
static bool pretend_dax;

void *__real_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
	return __real_mmap(at, size, protection, pretend_dax ? flags & ~MAP_SYNC : flags, fd,
			   offset);
}

TEST(pool_off_dax_offers_no_store)
{
	check_no_store(NULL);
	check_no_store("pool");
	CHECK_LE(file_size("pool"), 70 * MIB);
}

TEST(pool_without_room_for_a_store_still_opens)
{
	IN_A_PROCESS(check_no_store("pool"));
	pretend_dax = true;
	check_no_store("pool");
	CHECK_HAS(test_read("/proc/self/fd/2", NULL), "has no room for a store");
}

TEST(pool_keeps_its_store)
{
	pretend_dax = true;
	check_pool_keeps_its_store("pool");
}
