// SPDX-License-Identifier: MIT
/* Loops with long iterations, and under kills. */
#include "harness/jobs.h"

#define GATED_OUTPUT "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n285\n"
#define SUMS_SIZE "3000017"

static void open_gates(int from, int to)
{
	while (from < to)
		flag_raise(xformat("gate%d", from++));
}

TEST(ten_long_iterations_run_side_by_side)
{
	struct prog *prog = start_unnamed(10, test_prog("slow"), "gated");

	WAIT_FOR(marks(NULL) == 10);
	open_gates(0, 10);
	CHECK_PRINTS(prog, GATED_OUTPUT);
}

TEST(long_iterations_are_saved_one_by_one)
{
	struct prog *prog = start_job(1, test_prog("slow"), "gated");

	open_gates(0, 3);
	marker("start3");
	kill(job_await(1).worker[0], SIGKILL);
	WAIT_FOR(marks("start3") == 2);
	open_gates(3, 7);
	marker("start7");
	kill(prog->pid, SIGTERM);
	CHECK_EXIT(prog, EX_TEMPFAIL);
	open_gates(7, 10);
	CHECK_PRINTS(start_job(2, test_prog("slow"), "gated"), GATED_OUTPUT);
	for (int i = 0; i < 10; i++)
		CHECK_EQ(marks(xformat("start%d", i)), 1 + (i == 3 || i == 7));
}

/* A worker may guess wrong, and get stuck, at each level of the tree. */
TEST(a_long_iteration_among_cheap_ones_does_not_hold_up_the_next)
{
	CHECK_EXIT(start_unnamed(3, test_prog("slow"), "hidden"), 0);
}

TEST(output_is_in_index_order_across_deaths)
{
	char *want;
	size_t size;
	FILE *text = open_memstream(&want, &size);

	for (int i = 0; i < 3000000; i += 1009)
		fprintf(text, "%d\n", i);
	fclose(text);
	CHECK_EQ(
		stats_of(CHECK_PRINTS(start_unnamed(3, test_prog("slow"), "speak"), want)).failures,
		2);
}

TEST(a_crash_among_cheap_iterations_names_its_index)
{
	CHECK_HAS(CHECK_EXIT(start_unnamed(2, test_prog("slow"), "crashing"), EX_SOFTWARE)->err,
		  "task crashing(i=2998766, salt=5) crashed");
}

TEST(a_failure_among_cheap_iterations_names_its_index)
{
	struct prog *prog = CHECK_EXIT(start_unnamed(2, test_prog("slow"), "failing"), EX_SOFTWARE);

	CHECK_HAS(prog->err, "failing(i=2998766)");
	CHECK_HAS(prog->err, "no good");
}

TEST(an_iteration_among_cheap_ones_resumes_from_its_checkpoint)
{
	CHECK_PRINTS(start_unnamed(1, test_prog("slow"), "stepping"), "3000000\n");
	CHECK_EQ(marks("restored"), 1);
}

TEST(the_widest_range_starts_at_its_first_index)
{
	struct prog *prog = start_unnamed(2, test_prog("slow"), "endless");

	WAIT_FOR(!strcmp(prog_peek(prog)->out, "going\n"));
	kill_everything(prog);
}

/* Kill a worker or the whole job after every few lines. Returns the start that was left alone. */
static struct prog *harass(unsigned int seed)
{
	struct prog *prog = start_job(2, test_prog("sums"), SUMS_SIZE);

	printf("seed %u\n", seed);
	for (unsigned int lines = 1; lines < 30; lines += 2 + rand_r(&seed) % 5) {
		WAIT_FOR(marks("line") >= lines);
		if (rand_r(&seed) % 2 && !prog_ended(prog)) {
			struct pids crew = pids_where(PID_PARENT, prog->pid);

			if (crew.count)
				kill(crew.pid[rand_r(&seed) % crew.count], SIGKILL);
		} else {
			kill_everything(prog);
			prog = start_job(1 + rand_r(&seed) % 3, test_prog("sums"), SUMS_SIZE);
		}
	}
	return prog;
}

TEST(sums_are_the_same_to_the_bit_under_kills)
{
	const char *want = CHECK_EXIT(start_unnamed(1, test_prog("sums"), SUMS_SIZE), 0)->out;

	for (unsigned int seed = 1; seed <= 2; seed++) {
		test_remove(JOB);
		test_remove(MARKS);
		CHECK_PRINTS(harass(seed), want);
	}
}
