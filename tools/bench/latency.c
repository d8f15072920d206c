// SPDX-License-Identifier: MIT
/* How long a start takes, and how long a worker's death. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"

#define KILL_ROUNDS 4
#define KILL_COST_MOST_MS 40
#define TASK_MS 50
#define LAUNCH_ROUNDS 21
#define LAUNCH_MOST_MS 20

static struct prog *start_tasks(void)
{
	return start_afresh(2, ARGV(test_prog("spin"), "200", xformat("%d", TASK_MS)));
}

static double finish_tasks(struct prog *prog)
{
	CHECK_STR(CHECK_EXIT(prog, 0)->out, "19900\n");
	return (double)prog->took / MSEC;
}

/* The kills alternate between the two workers, and are spread evenly over a task's length. */
static double time_with_kill(int round)
{
	struct prog *prog = start_tasks();
	struct job_view job = job_await(2);
	uint64_t when = prog->started + SEC + TASK_MS * MSEC * (2 * round + 1) / 2 / KILL_ROUNDS;

	await_time(when);
	CHECK(kill(job.worker[round % 2], SIGKILL) == 0);
	return finish_tasks(prog);
}

void row_kill(void)
{
	double calm = 0, killed = 0;

	for (int round = 0; round < KILL_ROUNDS; round++) {
		calm += finish_tasks(start_tasks()) / KILL_ROUNDS;
		killed += time_with_kill(round) / KILL_ROUNDS;
	}
	report("200 tasks of 50 ms, one worker killed", xformat("%+.0f ms", killed - calm),
	       xformat("<= +%d ms", KILL_COST_MOST_MS), killed - calm <= KILL_COST_MOST_MS,
	       xformat("mean of %d; %.0f ms without a kill", KILL_ROUNDS, calm));
}

static int result_pipe[2];

static void print_to_pipe(void)
{
	dup2(result_pipe[1], STDOUT_FILENO);
}

static uint64_t time_launch(void)
{
	struct prog *prog;
	uint64_t took;
	char first;

	test_remove(JOB);
	CHECK(pipe2(result_pipe, O_CLOEXEC) == 0);
	prog = filch_startv(2, NAMED, ARGV(test_prog("spin"), "2", "0"), print_to_pipe);
	close(result_pipe[1]);
	CHECK_EQ(read(result_pipe[0], &first, 1), 1);
	took = now_ns() - prog->started;
	CHECK_EQ(first, '1');
	CHECK_EXIT(prog, 0);
	close(result_pipe[0]);
	return took;
}

static int compare_times(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

uint64_t median_of(uint64_t *times, size_t count)
{
	qsort(times, count, sizeof(*times), compare_times);
	return times[count / 2];
}

void row_launch(void)
{
	uint64_t took[LAUNCH_ROUNDS], median;

	for (int round = 0; round < LAUNCH_ROUNDS; round++)
		took[round] = time_launch();
	median = median_of(took, LAUNCH_ROUNDS);
	report("launch to first result", xformat("%.1f ms", (double)median / MSEC),
	       xformat("< %d ms", LAUNCH_MOST_MS), median < LAUNCH_MOST_MS * MSEC,
	       xformat("median of %d; least %.1f ms", LAUNCH_ROUNDS, (double)took[0] / MSEC));
}
