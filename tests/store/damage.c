// SPDX-License-Identifier: MIT
/* What the reader makes of segments, sound and damaged. */
#include <endian.h>
#include <stdio.h>

#include "base/id.h"
#include "facts.h"
#include "store/writer.h"

#define HEADER sizeof(struct segment_header)

static struct disk disk;
static struct writer writer;

static void begin(uint64_t key)
{
	if (folder < 0) {
		open_folder();
		disk_open(&disk, true);
	}
	writer_init(&writer, &disk, folder, key);
	CHECK_EQ(writer_begin(&writer), 0);
}

static void add(uint64_t from, uint64_t to)
{
	static char fact[STORE_FACT_MAX];

	for (uint64_t n = from; n < to; n++)
		CHECK_EQ(writer_add(&writer, fact, make_fact(n, fact)), 0);
	CHECK_EQ(writer_commit(&writer), 0);
}

static char *write_store(uint64_t count)
{
	begin(KEY);
	writer_whole(&writer);
	add(0, count);
	return only_segment();
}

static void put_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	CHECK_EQ(write(fd, data, size), size);
	CHECK_EQ(ftruncate(fd, (off_t)size), 0);
	close(fd);
}

/* Exactly the records whose bytes are unchanged must come back, and any change be reported. */
static void check_damage(const char *path, uint64_t count, const char *good, size_t good_size,
			 const char *bad, size_t bad_size)
{
	bool changed = bad_size != good_size || memcmp(good, bad, bad_size) != 0;
	const char *said;
	size_t at = HEADER;

	put_file(path, bad, bad_size);
	said = load();
	for (uint64_t n = 0; n < count; n++) {
		size_t size = record_size(fact_size(n));

		CHECK_EQ(seen[n], at + size <= bad_size && !memcmp(good + at, bad + at, size));
		at += size;
	}
	CHECK_EQ(test_count(said, "is damaged"), changed);
	CHECK_EQ(store_last_load().untidy, changed);
}

TEST(facts_come_back)
{
	write_store(50000);
	CHECK_STR(load(), "");
	CHECK(saw_all(0, 50000));
	CHECK_EQ(nr_seen, 50000);
	CHECK(!store_last_load().untidy);
}

TEST(longest_facts_come_back_and_longer_are_refused)
{
	fixed_size = STORE_FACT_MAX;
	write_store(11);
	CHECK_STR(load(), "");
	CHECK(saw_all(0, 11));
	CHECK_EQ(writer_add(&writer, "", STORE_FACT_MAX + 1), -EMSGSIZE);
	CHECK_EQ(writer_add(&writer, "", 0), -EMSGSIZE);
}

TEST(empty_folder_is_no_loss)
{
	open_folder();
	CHECK_STR(load(), "");
	CHECK(!store_last_load().untidy);
}

/* Folders of version 1 exist: a change to these bytes needs a new version. */
TEST(format_is_stable)
{
	uint64_t bytes[10], salt = segment_salt(KEY, 0x100000002);
	struct mark mark = mark_encode(KEY, 0x100000002, 56);

	header_encode((void *)bytes, salt);
	record_encode(bytes + 4, salt, HEADER, "fact", 4);
	memcpy(bytes + 7, &mark, sizeof(mark));
	CHECK_EQ(checksum(bytes, sizeof(bytes), 0), UINT64_C(0xcb9d774e7e8ec058));
}

TEST(every_flipped_bit)
{
	char *path = write_store(4);
	size_t size;
	char *good = test_read(path, &size), *bad = xmemdup(good, size);

	for (size_t bit = 0; bit < size * 8; bit++) {
		bad[bit / 8] ^= (char)(1 << bit % 8);
		check_damage(path, 4, good, size, bad, size);
		bad[bit / 8] = good[bit / 8];
	}
}

TEST(every_cut)
{
	char *path = write_store(8);
	size_t size;
	char *good = test_read(path, &size);

	for (size_t cut = 0; cut <= size; cut++)
		check_damage(path, 8, good, size, good, cut);
}

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

static void spoil(char *bad, const char *good, size_t size)
{
	size_t at = below(4) ? below(size) : 0;
	size_t span = 1 + below(below(8) ? 8 * KIB : size);

	if (span > size - at)
		span = size - at;
	switch (below(4)) {
	case 0:
		memset(bad + at, 0, span);
		break;
	case 1:
		for (size_t i = 0; i < span; i++)
			bad[at + i] = (char)random();
		break;
	case 2: /* a write that went to the wrong place */
		memcpy(bad + at / 8 * 8, good + below(size - span + 1) / 8 * 8, span);
		break;
	default:
		bad[at] ^= (char)(1 << below(8));
	}
}

/* The segment is longer than the reader's window. */
TEST(seeded_mixed_damage)
{
	char *path = write_store(25000);
	size_t size;
	char *good = test_read(path, &size), *bad = xalloc(size);

	for (unsigned int seed = 1; seed <= 150; seed++) {
		dprintf(STDOUT_FILENO, "seed %u\n", seed);
		srandom(seed);
		memcpy(bad, good, size);
		for (size_t faults = 1 + below(6); faults; faults--)
			spoil(bad, good, size);
		check_damage(path, 25000, good, size, bad, below(4) ? size : below(size));
	}
}

TEST(wholly_zeroed)
{
	char *path = write_store(100);
	size_t size;
	char *good = test_read(path, &size);

	check_damage(path, 100, good, size, xalloc(size), size);
}

/* A reader that hashed each claimed fact would hash a terabyte here, and pass the time limit. */
TEST_LIMIT(damage_that_looks_like_long_records, 20)
{
	char *path = write_store(1);
	size_t size = 64 * MIB;
	uint32_t *words = xalloc(size);

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = htole32(STORE_FACT_MAX);
	put_file(path, words, size);
	CHECK_HAS(load(), "is damaged");
	CHECK_EQ(nr_seen, 0);
}

TEST(deleted_segment)
{
	unlink(write_store(10));
	CHECK_HAS(load(), ".seg is missing");
}

TEST(every_file_emptied)
{
	put_file(write_store(10), "", 0);
	put_file(FOLDER "/" MARK_FILE, "", 0);
	CHECK_HAS(load(), "is damaged: it is empty");
}

TEST(damaged_mark_loses_nothing_and_is_mended)
{
	write_store(10);
	test_write(FOLDER "/" MARK_FILE, "twenty-four bytes, or more than that");
	CHECK_HAS(load(), MARK_FILE " is damaged");
	CHECK(saw_all(0, 10));
	write_store(10);
	CHECK_STR(load(), "");
}

TEST(torn_tail_is_not_called_damage)
{
	char *path = write_store(10);
	size_t mark_size;
	char *mark = test_read(FOLDER "/" MARK_FILE, &mark_size);
	const char *said;

	add(10, 20);
	put_file(FOLDER "/" MARK_FILE, mark, mark_size);
	CHECK_EQ(truncate(path, (off_t)file_size(path) - 8), 0);
	said = load();
	CHECK_HAS(said, "unfinished write");
	CHECK_LACKS(said, "damaged");
	CHECK(saw_all(0, 19));
}

TEST(segment_killed_at_birth_is_no_loss)
{
	write_store(10);
	begin(KEY);
	CHECK_STR(load(), "");
	CHECK(saw_all(0, 10));
	CHECK(store_last_load().untidy);
}

TEST(foreign_records_are_not_used)
{
	char *path;
	size_t size;
	char *bytes;

	begin(KEY + 1);
	add(0, 10);
	CHECK_HAS(load(), "another job");
	CHECK_EQ(nr_seen, 0);

	path = only_segment();
	bytes = test_read(path, &size);
	memset(bytes, 0, HEADER);
	put_file(path, bytes, size);
	CHECK_HAS(load(), "is damaged");
	CHECK_EQ(nr_seen, 0);
}

TEST(stale_records_of_an_earlier_segment_are_not_used)
{
	size_t size;
	char *stale = test_read(write_store(10), &size);
	char *path = write_store(10);

	memcpy(stale, test_read(path, NULL), HEADER);
	put_file(path, stale, size);
	CHECK_HAS(load(), "is damaged");
	CHECK_EQ(nr_seen, 0);
}

TEST(records_inside_a_fact_are_not_used)
{
	char *path = write_store(10);
	size_t size, outer_size;
	char *inner = test_read(path, &size), *outer;

	CHECK_EQ(writer_add(&writer, inner, size), 0);
	CHECK_EQ(writer_commit(&writer), 0);
	outer = test_read(path, &outer_size);
	memset(outer + HEADER, 0, size - HEADER + sizeof(struct record_header));
	put_file(path, outer, outer_size);
	CHECK_HAS(load(), "is damaged");
	CHECK_EQ(nr_seen, 0);
}

TEST(newer_format_is_refused_untouched)
{
	char *path = write_store(10);
	size_t size;
	struct segment_header *header = (void *)test_read(path, &size);

	header->version = htole64(SEGMENT_VERSION + 1);
	header->sum = htole64(checksum(header, offsetof(struct segment_header, sum), 0));
	put_file(path, header, size);
	CHECK_HAS(load_expecting(EX_DATAERR), "format version 2");
	CHECK_EQ(nr_seen, 0);
	CHECK(!memcmp(test_read(path, NULL), header, size));
}

TEST(segment_that_is_no_file)
{
	open_folder();
	CHECK_EQ(mkfifo(FOLDER "/00000001-00000001.seg", 0600), 0);
	CHECK_HAS(load_expecting(EX_IOERR), "not a regular file");
}

TEST(unfinished_rewrites_do_not_pile_up)
{
	char *whole = write_store(100);

	for (uint64_t kills = 0; kills < 3 * SEGMENTS_MAX; kills++) {
		begin(KEY);
		add(0, kills);
		CHECK_LE(segments().gl_pathc, SEGMENTS_MAX);
	}
	CHECK(test_exists(whole));
	CHECK_STR(load(), "");
	CHECK(saw_all(0, 100));
	write_store(100);
}

TEST(owns_only_its_own_names)
{
	CHECK(store_owns(strrchr(write_store(1), '/') + 1));
	CHECK(store_owns(MARK_FILE));
	CHECK(!store_owns("brain.seg"));
	CHECK(!store_owns("1-2.seg"));
	CHECK(!store_owns("00000001-0000000A.seg"));
	CHECK(!store_owns("00000001-00000002.seg.bak"));
	CHECK(!store_owns(""));
}
