// SPDX-License-Identifier: MIT
/* Making and passing blobs, and what a wrong handle gets. */
#include <filch.h>

#include "harness/jobs.h"

#define STALE "stale or made-up handle"

static struct prog *check_passes(const char *mode)
{
	return CHECK_PRINTS(start_unnamed(2, test_prog("share"), mode), "ok\n");
}

static const char *refusal(const char *mode)
{
	return CHECK_EXIT(start_unnamed(2, test_prog("share"), mode), EX_SOFTWARE)->err;
}

TEST(every_size_travels_between_main_and_workers)
{
	struct stats stats = stats_of(check_passes("sizes"));

	CHECK_GE(stats.steals, 10);
	CHECK_EQ(stats.failures, 0);
}

TEST(a_blob_keeps_the_blobs_inside_it)
{
	CHECK_EQ(stats_of(check_passes("nested")).failures, 0);
}

TEST(equal_content_is_one_blob)
{
	check_passes("equal");
}

TEST(another_worker_reads_the_memory_that_was_filled)
{
	CHECK_EQ(stats_of(check_passes("uncopied")).failures, 0);
}

TEST(writing_to_a_blob_crashes_and_changes_nothing)
{
	const char *err = check_passes("read-only")->err;

	CHECK_HAS(err, "task scribble(");
	CHECK_HAS(err, "crashed 3 times");
}

TEST(an_unset_handle)
{
	const char *err = refusal("unset");

	CHECK_HAS(err, "task peek(");
	CHECK_HAS(err, "not a blob handle");
}

TEST(a_made_up_handle)
{
	for (size_t byte = 0; byte < sizeof(filch_blob); byte += 8) {
		struct prog *prog =
			start_unnamed(2, test_prog("share"), "altered", xformat("%zu", byte));

		CHECK_HAS(CHECK_EXIT(prog, EX_SOFTWARE)->err, byte ? STALE : "not a blob handle");
	}
	CHECK_HAS(refusal("altered-in-main"), STALE);
}

TEST(a_handle_that_was_released)
{
	CHECK_HAS(refusal("released"), STALE);
}

TEST(a_handle_whose_task_returned_without_it)
{
	CHECK_HAS(refusal("smuggled"), STALE);
}

TEST(sealing_twice)
{
	CHECK_HAS(refusal("seal-twice"), "sealed already");
}

TEST(a_size_that_fits_nowhere)
{
	CHECK_HAS(refusal("huge"), "no room for a blob");
}
