// SPDX-License-Identifier: MIT
/* A shared best value only improves, and keeps its solution whatever dies. */
#include "blobs/stored.h"

#define LEAVES 24
#define ANSWER "100 by 5\n"
#define RUNS "inf by none\n100 by 5\n100 by 5\ninf by none\n105 by 10\n50 by -1\n"

static struct prog *start_best(const char *mode)
{
	return start_job(3, test_prog("best"), mode);
}

static unsigned int leaf_runs(void)
{
	return test_count(test_read(MARKS, NULL), "<leaf ");
}

static struct prog *search_and_wait(void)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_best("search");
	WAIT_FOR(marks("searched") && stored("solution 5;"));
	return prog;
}

static struct prog *finish(struct prog *prog)
{
	flag_lower(SLOW);
	return CHECK_PRINTS(prog, ANSWER);
}

TEST(racing_offers_keep_value_and_solution_together)
{
	CHECK_EQ(stats_of(CHECK_PRINTS(start_best("race"), "399999 by 1199997\n")).failures, 0);
}

/* Its retry is pruned by its own offer, so that must have carried the solution. */
TEST(the_finder_dies_after_its_offer)
{
	flag_raise("fragile");
	CHECK_EQ(stats_of(finish(start_best("search"))).failures, 1);
	CHECK_EQ(marks("leaf 5"), 2);
}

TEST(the_best_outlives_every_worker)
{
	struct prog *prog = search_and_wait();
	struct job_view job = job_await(3);

	for (int i = 0; i < job.workers; i++)
		CHECK(kill(job.worker[i], SIGKILL) == 0);
	WAIT_FOR(marks("searched") >= 2);
	finish(prog);
	CHECK_EQ(marks("began with inf"), 1);
	CHECK_EQ(leaf_runs(), LEAVES);
}

TEST(the_best_outlives_the_job)
{
	kill_everything(search_and_wait());
	finish(start_best("search"));
	CHECK_EQ(marks("began with 100"), 1);
}

TEST(pruned_results_are_reused_with_their_best)
{
	stop_job(search_and_wait());
	finish(start_best("search"));
	CHECK_EQ(leaf_runs(), LEAVES);
}

TEST(pruned_results_are_not_reused_without_it)
{
	stop_job(search_and_wait());
	damage_stored("solution 5;");
	CHECK_HAS(finish(start_best("search"))->err, "damaged");
	CHECK_EQ(marks("leaf 5"), 2);
}

TEST(nor_is_a_finished_run)
{
	finish(start_best("search"));
	damage_stored("solution 5;");
	finish(start_best("search"));
	CHECK_EQ(marks("leaf 5"), 2);
}

TEST(a_best_lasts_from_run_to_run_until_it_is_forgotten)
{
	CHECK_PRINTS(start_unnamed(3, test_prog("best"), "runs"), RUNS);
	CHECK_PRINTS(start_best("runs"), RUNS);
	test_remove(MARKS);
	CHECK_PRINTS(start_best("runs"), RUNS);
	CHECK_EQ(marks(NULL), 0);
}

TEST(a_task_may_not_ask_for_the_solution)
{
	CHECK_HAS(CHECK_EXIT(start_best("too-soon"), EX_SOFTWARE)->err,
		  "filch_solution is for main");
}
