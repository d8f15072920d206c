// SPDX-License-Identifier: MIT
/* The store in a pool. */
#include "scene.h"

#define POOL "--pool", "pool"
#define run_pooled(...) \
	CHECK_PRINTS(start_with(ARGV(__VA_ARGS__, "--", test_prog("pooled"))), "42\n")

TEST(a_remembered_pool_has_what_the_folder_lost)
{
	run_pooled(POOL);
	shell("rm " JOB "/*.seg");
	CHECK_LACKS(run_pooled(AS_IT_WAS)->err, SAID_REDONE);
	CHECK_EQ(marks("answer"), 1);
	test_remove("pool");
	CHECK_EQ(said(run_pooled(AS_IT_WAS), "the pool"), 1);
	CHECK_EQ(marks("answer"), 1);
	CHECK(!test_exists("pool"));
}

TEST(a_pool_rebuilds_its_own_job_and_is_scratch_to_others)
{
	run_pooled(POOL);
	test_remove(JOB);
	CHECK_HAS(run_pooled(POOL)->err, "it is rebuilt from pool");
	CHECK_EQ(marks("answer"), 1);
	run_pooled(POOL, "--fresh");
	CHECK_EQ(marks("answer"), 2);
	CHECK_STR(CHECK_EXIT(filch("run", "--job", "other.job", POOL, "--", test_prog("pooled")), 0)
			  ->err,
		  "");
	CHECK_EQ(marks("answer"), 3);
	run_pooled(AS_IT_WAS);
	CHECK_EQ(marks("answer"), 3);
}

TEST(a_pool_off_dax_is_not_remembered)
{
	finish_leaves(start_leaves(POOL));
	CHECK_LACKS(test_read(JOB "/job.json", NULL), "\"pool\"");
}
