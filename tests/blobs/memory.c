// SPDX-License-Identifier: MIT
/* Blobs are freed when nothing needs them, and spill to disk when too many are needed. */
#include "harness/jobs.h"

/* Blobs spill to $TMPDIR. While that is missing, a run that needs more memory fails. */
static struct prog *start_churn(const char *mode)
{
	setenv("FILCH_BLOB_MEMORY", "16M", 1);
	setenv("TMPDIR", xformat("%s/spill", getcwd(NULL, 0)), 1);
	return start_unnamed(2, test_prog("churn"), mode);
}

TEST(release_frees_in_main)
{
	CHECK_PRINTS(start_churn("main"), "ok\n");
}

TEST(release_frees_in_a_task)
{
	CHECK_PRINTS(start_churn("releasing"), "ok\n");
}

TEST(release_frees_a_childs_result)
{
	CHECK_PRINTS(start_churn("consuming"), "ok\n");
}

TEST(release_frees_a_runs_result)
{
	CHECK_PRINTS(start_churn("runs"), "ok\n");
}

TEST(release_frees_a_result_given_to_finish)
{
	CHECK_PRINTS(start_churn("finishes"), "ok\n");
}

TEST(a_return_frees_blobs_and_unsealed_memory)
{
	CHECK_PRINTS(start_churn("returning"), "ok\n");
}

TEST(no_room_in_memory_or_on_disk_is_reported)
{
	CHECK_HAS(CHECK_EXIT(start_churn("keeping"), EX_SOFTWARE)->err, "--blob-memory");
}

TEST(blobs_spill_and_leave_no_file)
{
	CHECK(mkdir("spill", 0755) == 0);
	CHECK_PRINTS(start_churn("keeping"), "ok\n");
	CHECK(rmdir("spill") == 0);
}

TEST(stored_blobs_spill_when_they_are_loaded)
{
	setenv("FILCH_BLOB_MEMORY", "16M", 1);
	CHECK_PRINTS(start_job(2, test_prog("churn"), "keeping"), "ok\n");
	CHECK_EQ(stats_of(CHECK_PRINTS(start_job(2, test_prog("churn"), "keeping"), "ok\n")).reused,
		 1);
}
