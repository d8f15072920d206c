// SPDX-License-Identifier: MIT
/* released.job is a folder that filch 0.1.0 wrote: see progs/heritage.c. */
#include "scene.h"

static void copy_fixture(void)
{
	CHECK_EXIT(prog_run("cp", "-r", in_source("tests/stores/released.job"), JOB), 0);
	flag_raise("gate");
}

static void check_resumes_whole(void)
{
	CHECK_PRINTS(start_with(ARGV("--accept-build", "--", test_prog("heritage"))),
		     "square 0\nsquare 1\nsquare 2\nsquare 3\n"
		     "step 0\nstep 1\nstep 2\nstep 3\nstep 4\nstep 5\n"
		     "kept in a blob\nluck 777, sum 21, best 42 by 1234\n");
	CHECK_EQ(marks("step 3") + marks("step 4") + marks("step 5"), 3);
	CHECK_EQ(marks(NULL), 3);
}

TEST(a_folder_of_the_first_release_resumes_whole)
{
	copy_fixture();
	CHECK_EXIT(filch("check", JOB), 0);
	check_resumes_whole();
	CHECK_HAS(test_read(JOB "/job.json", NULL), "{\"filch_job\": 1,");
}

TEST(it_does_so_from_a_store_too)
{
	copy_fixture();
	CHECK_EXIT(filch("check", "--repair", STORE("a"), JOB), 0);
	CHECK_STR(shell("find " JOB " -name '*.seg'")->out, "");
	check_resumes_whole();
}
