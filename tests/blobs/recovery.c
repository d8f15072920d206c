// SPDX-License-Identifier: MIT
/* Which blobs are stored, and what kills and damage cost. */
#include "blobs/stored.h"

#define PARTS 24

static struct prog *start_parts(const char *mode)
{
	return start_job(4, test_prog("parts"), mode);
}

static struct prog *finish(struct prog *prog)
{
	flag_lower(SLOW);
	return CHECK_PRINTS(prog, CHECK_EXIT(prog_start(test_prog("parts"), "serial"), 0)->out);
}

static unsigned int part_runs(void)
{
	return test_count(test_read(MARKS, NULL), "<part ");
}

/* Returns when the root holds every part, and has yet to return. */
static struct prog *gather(const char *mode)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_parts(mode);
	WAIT_FOR(marks("gathered") && stored("data of part") >= PARTS);
	return prog;
}

TEST(only_what_a_saved_result_needs_is_stored)
{
	stop_job(gather("bulk"));
	CHECK_EQ(stored("data of part"), PARTS);
	CHECK_EQ(stored("data of scratch"), 0);
	CHECK_EQ(stored("data of bulk"), 0);
	finish(start_parts("bulk"));
	CHECK_EQ(part_runs(), PARTS);
	CHECK_EQ(marks("bulk"), 2);
}

TEST(a_roots_blobs_are_stored)
{
	finish(start_parts("plain"));
	test_remove(MARKS);
	finish(start_parts("plain"));
	CHECK_EQ(marks(NULL), 0);
}

TEST(finished_blobs_outlive_every_worker)
{
	struct prog *prog = gather("bulk");
	struct job_view job = job_await(4);

	for (int i = 0; i < job.workers; i++)
		CHECK(kill(job.worker[i], SIGKILL) == 0);
	WAIT_FOR(marks("gathered") >= 2);
	finish(prog);
	CHECK_EQ(part_runs(), PARTS);
	CHECK_EQ(marks("bulk"), 1);
}

TEST(workers_and_the_job_are_killed_again_and_again)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_parts("plain");
	for (int round = 0; round < 9; round++) {
		unsigned int before = marks(NULL);
		struct job_view job = job_await(4);

		if (round % 3 == 2) {
			kill_everything(prog);
			prog = start_parts("plain");
		} else {
			CHECK(kill(job.master, SIGKILL) == 0);
			kill(job.worker[round % 4], SIGKILL);
		}
		WAIT_FOR(marks(NULL) > before);
	}
	finish(prog);
}

TEST(a_damaged_blob_is_computed_again_and_no_other)
{
	stop_job(gather("plain"));
	damage_stored("data of part 7;");
	CHECK_HAS(finish(start_parts("plain"))->err, "damaged");
	CHECK_EQ(marks("part 7"), 2);
	CHECK_EQ(part_runs(), PARTS + 1);
}

TEST(a_finished_run_with_a_damaged_blob_runs_again)
{
	finish(start_parts("plain"));
	damage_stored("data of part 7;");
	CHECK_HAS(finish(start_parts("plain"))->err, "damaged");
	CHECK_EQ(marks("part 7"), 2);
}

TEST(a_result_too_large_to_store_keeps_its_stored_children)
{
	struct prog *prog = start_job(2, test_prog("bulky"));
	glob_t segments;

	WAIT_FOR(stored("milestone 1;"));
	kill_everything(prog);
	CHECK(glob(JOB "/*.seg", 0, NULL, &segments) == 0);

	/* A retired fact stays readable until a compaction deletes its segment. */
	flag_raise("past 1");
	prog = start_job(2, test_prog("bulky"));
	WAIT_FOR(stored("milestone 2;"));
	for (size_t i = 0; i < segments.gl_pathc; i++)
		WAIT_FOR(!test_exists(segments.gl_pathv[i]));
	kill_everything(prog);

	flag_raise("past 2");
	CHECK_PRINTS(start_job(2, test_prog("bulky")), "abcd\n");
	CHECK_EQ(marks("whole"), 3);
	CHECK_EQ(marks("piece"), 4);
}
