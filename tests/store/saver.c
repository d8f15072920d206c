// SPDX-License-Identifier: MIT
/* The saver and the agent on a disk that works. */
#include "driver.h"
#include "store/disk.h"

TEST(facts_are_committed_as_the_job_goes)
{
	start();
	for (int round = 0; round < 3; round++) {
		live_to += 100;
		TICK_UNTIL(is_committed());
	}
	finish_and_check();
	CHECK_EQ(rewinds, 1);
	CHECK_EQ(saver_state()->bytes_stored,
		 file_size(only_segment()) - sizeof(struct segment_header));
	CHECK_STR(said(), "");
}

TEST(flushed_facts_and_status_land_without_the_driver)
{
	start();
	live_to = 50000;
	saver_status(xformat("between runs"));
	saver_flush(PATIENCE);
	WAIT_FOR(is_committed() && file_holds(STATUS, "between runs"));
}

TEST(a_million_facts)
{
	fixed_size = 64;
	start();
	live_to = FACTS_MAX;
	finish_and_check();
}

TEST(longest_facts)
{
	fixed_size = SAVER_FACT_MAX;
	start();
	live_to = 20;
	finish_and_check();
}

static bool is_compact(void)
{
	glob_t found = segments();

	/* A record of 64 bytes takes 80. */
	return found.gl_pathc == 1 &&
	       file_size(found.gl_pathv[0]) <=
		       (2 * source_live_bytes(SINK_STORE) + 16 * KIB) * 5 / 4 + 32;
}

TEST(size_follows_the_live_facts)
{
	fixed_size = 64;
	start();
	for (int round = 0; round < 40; round++) {
		live_from = live_to;
		live_to += 500;
		saver_flush(PATIENCE);
	}
	/* Each round retires 32 KB, and a rewrite needs more garbage than that. */
	CHECK_LE(rewinds, 20);
	TICK_UNTIL(is_committed() && is_compact());

	live_from = live_to - 1;
	finish_and_check();
	CHECK_EQ(nr_seen, 1);
}

static uint64_t no_bytes(enum fact_sink sink)
{
	(void)sink;
	return 0;
}

TEST(low_estimate_does_not_rewrite_forever)
{
	source.live_bytes = no_bytes;
	start();
	live_to = 10000;
	finish_and_check();
	CHECK_EQ(rewinds, 1);
}

TEST(finished_job_is_not_rewritten)
{
	char *segment;

	start();
	live_to = 10000;
	finish_and_check();
	segment = only_segment();

	start();
	finish_and_check();
	CHECK_EQ(rewinds, 0);
	CHECK_STR(only_segment(), segment);

	start();
	live_to++;
	finish_and_check();
	CHECK(!test_exists(segment));
}

TEST(damage_is_mended_though_nothing_is_new)
{
	start();
	live_to = 100;
	finish_and_check();
	CHECK_EQ(truncate(only_segment(), 1000), 0);
	start();
	finish_and_check();
}

TEST(last_status_and_manifest_land)
{
	char *long_text = xformat("%*s", (int)(3 * MIB), "many inputs");

	start();
	for (int i = 0; i <= 1000; i++) {
		saver_status(xformat("status %d", i));
		saver_flush(PATIENCE);
	}
	new_manifest = xformat("%s", long_text);
	saver_status(xformat("finished"));
	CHECK(saver_finish(PATIENCE));
	CHECK(file_holds(STATUS, "finished"));
	CHECK(file_holds(MANIFEST, long_text));
	CHECK(!test_exists(STATUS ".new") && !test_exists(MANIFEST ".new"));
}

TEST(abandon_commits_what_was_flushed)
{
	pid_t agent;

	start();
	agent = saver_state()->agent;
	live_to = 1000;
	saver_flush(PATIENCE);
	saver_status(xformat("never sent"));
	saver_abandon(PATIENCE);
	CHECK(kill(agent, 0) && errno == ESRCH);
	CHECK(is_committed());
	CHECK(!test_exists(STATUS));
}

static void save_some(void)
{
	start();
	live_to = 20000;
	finish_and_check();
	CHECK_STR(said(), "");
}

TEST(io_uring_refused)
{
	forbid(SCMP_SYS(io_uring_setup), SCMP_ACT_ERRNO(EPERM));
	save_some();
}

TEST(io_uring_refused_after_setup)
{
	forbid(SCMP_SYS(io_uring_enter), SCMP_ACT_ERRNO(ENOSYS));
	save_some();
}

TEST(io_uring_kills)
{
	forbid(SCMP_SYS(io_uring_setup), SCMP_ACT_KILL_PROCESS);
	save_some();
	CHECK_EQ(saver_state()->agent_deaths, 1);
}

TEST(io_uring_is_used_where_allowed)
{
	struct disk disk;

	disk_open(&disk, true);
	if (!disk.has_ring)
		SKIP("io_uring is not allowed here");
	forbid(SCMP_SYS(pwrite64), SCMP_ACT_ERRNO(EIO));
	forbid(SCMP_SYS(fdatasync), SCMP_ACT_ERRNO(EIO));
	forbid(SCMP_SYS(fsync), SCMP_ACT_ERRNO(EIO));
	save_some();
}
