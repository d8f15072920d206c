// SPDX-License-Identifier: MIT
/* What every medium does alike. */
#include <sys/resource.h>

#include "media.h"

MEDIA_TEST(facts_and_manifest_come_back)
{
	CHECK_EQ(site_identify(&site).state, SITE_BLANK);
	start_area(7, 0, 50000);
	for (uint64_t n = 50000; n < 50050; n++)
		CHECK_EQ(try_add(n, n + 1), 0);
	CHECK_EQ(only_area().writer, WRITER_LIVE);
	check_area(7, 0, 50050);
	CHECK_EQ(area_close(&area), 0);

	CHECK_EQ(site_identify(&site).state, SITE_OWNED);
	CHECK_EQ(site_identify(&site).key, KEY);
	CHECK_EQ(only_area().id, 7);
	CHECK_EQ(only_area().writer, WRITER_GONE);
	CHECK_STR(only_area().manifest, "first");
	check_area(7, 0, 50050);
	CHECK_EQ(summary.facts, 50050);
	CHECK(!summary.untidy);
}

MEDIA_TEST(longest_facts_come_back)
{
	fixed_size = STORE_FACT_MAX;
	write_area(1, 0, 100);
	check_area(1, 0, 100);
}

/* Bulk takes another way to a file than the odd ends of a commit do. */
MEDIA_TEST(bulk_and_single_facts_alternate)
{
	uint64_t end = 1;

	start_area(1, 0, end);
	for (uint64_t round = 0; round < 12; round++) {
		uint64_t count = round % 2 ? 1 : round * 9001;

		CHECK_EQ(try_add(end, end + count), 0);
		end += count;
	}
	check_area(1, 0, end);
}

TEST(size_limit_in_mid_bulk_keeps_what_was_committed)
{
	make_site(IN_FOLDER);
	start_area(1, 0, 100);
	signal(SIGXFSZ, SIG_IGN);
	CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 5 * MIB + 1, 5 * MIB + 1 }), 0);
	CHECK_EQ(try_add(100, 200000), -EFBIG);
	writer_drop(&area.writer);
	check_area(1, 0, 100);
}

MEDIA_TEST(manifest_is_replaced_between_facts)
{
	char *long_text = xformat("%*s", (int)(3 * MIB), "many inputs");

	CHECK_EQ(try_open(KEY, 1), 0);
	CHECK(!only_area().manifest);
	CHECK_EQ(try_copy(0, 0), 0);
	for (uint64_t i = 0; i < 30; i++) {
		const char *text = i % 2 ? long_text : "short";

		CHECK_EQ(put_manifest(text), 0);
		CHECK_EQ(try_add(i * 1000, i * 1000 + 1000), 0);
		CHECK(!strcmp(only_area().manifest, text));
	}
	check_area(1, 0, 30000);
}

/* Three times the volume goes through it. */
MEDIA_TEST(copies_replace_each_other)
{
	start_area(1, 0, 10);
	for (uint64_t round = 1; round <= 40; round++)
		CHECK_EQ(try_copy(round * 1000, round * 1000 + 50000), 0);
	check_area(1, 40000, 90000);
	CHECK_EQ(summary.facts, 50000);
}

MEDIA_TEST(unfinished_copy_counts_until_it_is_dropped)
{
	start_area(1, 0, 100);
	CHECK_EQ(writer_begin(&area.writer), 0);
	CHECK_EQ(try_add(100, 200), 0);
	check_area(1, 0, 200);
	CHECK(summary.untidy);
	writer_drop(&area.writer);
	check_area(1, 0, 100);
	CHECK(!summary.untidy);
}

static void check_refused(int err, const char *words)
{
	struct site_identity identity = site_identify(&site);
	char *before = fingerprint();
	int saved = divert_stderr("said");

	CHECK_EQ(site_refuse(&site, &identity, OTHER_KEY), EX_DATAERR);
	restore_stderr(saved);
	CHECK_HAS(test_read("said", NULL), words);
	CHECK_EQ(try_open(OTHER_KEY, 2), err);
	CHECK_EQ(site_free(&site, OTHER_KEY), err);
	CHECK_STR(fingerprint(), before);
}

MEDIA_TEST(another_job_is_refused)
{
	write_area(1, 0, 100);
	check_refused(-EKEYREJECTED, "belongs to another job");
	CHECK_EQ(site_retire(&site, KEY, 1), 0);
	CHECK_EQ(areas().count, 0);
	check_refused(-EKEYREJECTED, "belongs to another job");
}

static const char *label_file(void)
{
	return medium == IN_FOLDER ? SITE "/store.label" : IMAGE;
}

MEDIA_TEST(newer_format_is_refused)
{
	char bytes[LABEL_SIZE];

	write_area(1, 0, 100);
	label_encode(bytes, &(struct label){ .version = LABEL_VERSION + 1 });
	overwrite(label_file(), 0, bytes, sizeof(bytes));
	CHECK_EQ(site_identify(&site).state, SITE_NEWER);
	check_refused(-EPROTONOSUPPORT, "has format version 2");
}

MEDIA_TEST(damaged_label_loses_nothing)
{
	write_area(1, 0, 100);
	overwrite(label_file(), 510, "\x55\xaa", 2);
	CHECK_EQ(site_identify(&site).key, KEY);
	check_area(1, 0, 100);
	CHECK_EQ(try_open(KEY, 2), medium == IN_FOLDER ? 0 : -EUCLEAN);
}

MEDIA_TEST(freed_site_serves_the_next_job)
{
	write_area(1, 0, 100);
	start_area(2, 0, 100);
	CHECK_EQ(site_free(&site, KEY), -EBUSY);
	CHECK_EQ(site_retire(&site, KEY, 2), -EBUSY);
	CHECK_EQ(areas().count, 2);
	CHECK_EQ(area_close(&area), 0);
	CHECK_EQ(site_free(&site, KEY), 0);
	CHECK_EQ(site_identify(&site).state, SITE_BLANK);
	CHECK_EQ(site_free(&site, KEY), 0);
	CHECK_STR(read_area(1), "");
	CHECK_EQ(nr_seen, 0);
	CHECK_EQ(try_open(OTHER_KEY, 1), 0);
	CHECK_EQ(site_identify(&site).key, OTHER_KEY);
}

/* More incarnations than seats, and more bytes than the volume. */
MEDIA_TEST(killed_writers_leave_their_facts_and_then_their_room)
{
	for (uint64_t id = 1; id <= 40; id++) {
		pid_t pid = frozen_writer(id, 30000, NULL);

		CHECK_EQ(only_area().writer, WRITER_LIVE);
		kill_writer(pid);
		WAIT_FOR(only_area().writer == WRITER_GONE);
		check_area(id, 0, 30000);
		CHECK_EQ(site_retire(&site, KEY, id), 0);
	}
}

/* Where the site holds these bytes, which it does once. */
static const char *locate(const void *bytes, size_t size, const char *pattern, uint64_t *offset)
{
	const char *path = medium == IN_FOLDER ? only_match(pattern) : IMAGE;
	size_t length;
	char *all = test_read(path, &length), *at = memmem(all, length, bytes, size);

	CHECK(at);
	*offset = (uint64_t)(at - all);
	free(all);
	return path;
}

static void damage_fact(uint64_t n, const void *bytes, size_t size)
{
	char fact[256];
	uint64_t offset;
	const char *path = locate(fact, make_fact(n, fact), SITE "/*.area/*.seg", &offset);

	overwrite(path, offset, bytes, size);
}

MEDIA_TEST(damage_costs_only_what_it_hits)
{
	static const char zeros[2 * MIB];

	fixed_size = 64;
	start_area(1, 0, 100000);
	CHECK_EQ(try_add(100000, 100001), 0);
	CHECK_EQ(area_close(&area), 0);
	damage_fact(77, "x", 1);
	CHECK_HAS(read_area(1), "is damaged: 80 of its");
	CHECK(!seen[77] && nr_seen == 100000);
	CHECK_EQ(summary.bad_bytes, record_size(64));
	CHECK(!summary.whole && summary.untidy);

	damage_fact(100000, "x", 1);
	damage_fact(20000, zeros, sizeof(zeros));
	CHECK_HAS(read_area(1), "is damaged");
	CHECK(saw_all(78, 20000) && saw_all(20001 + sizeof(zeros) / 80, 100000));
	CHECK_GE(summary.bad_bytes, (100001 - nr_seen) * 80);
	CHECK_LE(summary.bad_bytes, (100001 - nr_seen) * 80 + 512);
}

MEDIA_TEST(damaged_manifest_is_not_passed_on)
{
	const char *path;
	uint64_t offset;

	write_area(1, 0, 100);
	path = locate("first", 5, SITE "/*.area/manifest", &offset);
	overwrite(path, offset, "w", 1);
	CHECK(!only_area().manifest);
	check_area(1, 0, 100);
}

#define RACERS 8
#define REFUSED 9

/* Each racer is a host of its own, and has @won if it was not refused. */
static void race(uint64_t second_key, int won[RACERS])
{
	pid_t pids[RACERS];
	int gate[2];

	CHECK_EQ(pipe(gate), 0);
	for (unsigned int i = 0; i < RACERS; i++) {
		char none;
		int err;

		pids[i] = fork_writer();
		if (pids[i])
			continue;
		other_machine = i + 1;
		if (medium == ON_DEVICE)
			site.path = attach_loop(512);
		close(gate[1]);
		CHECK_EQ(read(gate[0], &none, 1), 0);
		err = try_open(i % 2 ? second_key : KEY, i + 1);
		if (err == -EKEYREJECTED)
			_exit(REFUSED);
		CHECK_EQ(err, 0);
		for (unsigned int round = 1; round <= 3; round++)
			CHECK_EQ(try_copy(i * 50000, i * 50000 + round * 5000), 0);
		_exit(area_close(&area));
	}
	close(gate[1]);
	for (int i = 0; i < RACERS; i++) {
		int status = await(pids[i]);

		CHECK(!status || status == REFUSED);
		won[i] = !status;
	}
}

MEDIA_TEST(nodes_of_one_job_start_at_once)
{
	int won[RACERS];

	race(KEY, won);
	CHECK_EQ(areas().count, RACERS);
	for (unsigned int i = 0; i < RACERS; i++)
		check_area(i + 1, i * 50000, i * 50000 + 15000);
}

MEDIA_TEST(one_of_two_jobs_that_start_at_once_gets_it)
{
	int won[RACERS], of_job[2] = { 0 };

	race(OTHER_KEY, won);
	for (int i = 0; i < RACERS; i++)
		of_job[i % 2] += won[i];
	CHECK_NE(!of_job[0], !of_job[1]);
	CHECK_EQ(site_identify(&site).key, of_job[0] ? KEY : OTHER_KEY);
}

TEST(folder_with_other_files_is_refused)
{
	char *before;

	make_site(IN_FOLDER);
	CHECK_EQ(mkdir(SITE "/lost+found", 0700), 0);
	CHECK_EQ(site_identify(&site).state, SITE_BLANK);
	test_write(SITE "/thesis.tex", "years");
	before = fingerprint();
	CHECK_EQ(site_identify(&site).state, SITE_FOREIGN);
	CHECK_EQ(try_open(KEY, 1), -ENOTEMPTY);
	CHECK_EQ(site_free(&site, KEY), -ENOTEMPTY);
	CHECK_STR(fingerprint(), before);
	site.path = SITE "/thesis.tex";
	CHECK_EQ(site_identify(&site).state, SITE_FOREIGN);
	site.path = "nowhere";
	CHECK_EQ(site_identify(&site).state, SITE_MISSING);
	CHECK_EQ(try_open(KEY, 1), -ENOENT);
}

TEST(deleted_folder_fails_the_next_commit)
{
	make_site(IN_FOLDER);
	start_area(1, 0, 100);
	test_remove(SITE);
	CHECK_EQ(try_add(100, 101), -ENOENT);
	CHECK_EQ(area_close(&area), 0);
	CHECK_EQ(mkdir(SITE, 0777), 0);
	write_area(2, 0, 101);
	check_area(2, 0, 101);
}

TEST(folder_cannot_vouch_for_another_hosts_writer)
{
	make_site(IN_FOLDER);
	kill_writer(frozen_writer(1, 100, NULL));
	WAIT_FOR(only_area().writer == WRITER_GONE);
	other_machine = 1;
	CHECK_EQ(only_area().writer, WRITER_UNKNOWN);
	CHECK_EQ(site_free(&site, KEY), 0);
	CHECK_EQ(rmdir(SITE), 0);
}
