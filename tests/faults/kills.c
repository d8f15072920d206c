// SPDX-License-Identifier: MIT
/* Workers and the agent are killed, and the job gives the output of a serial run. */
#include "harness/trees.h"

#define WORKERS 4

static struct prog *start_tree(int seed)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = tree_start(WORKERS, NAMED, seed);
	await_marks(40);
	return prog;
}

static void strike(pid_t pid, int signal)
{
	CHECK(pid > 0 && kill(pid, signal) == 0);
	WAIT_FOR(!pid_alive(pid));
}

static void finish_tree(struct prog *prog, int seed, int failures)
{
	job_await(WORKERS);
	CHECK_EQ(stats_of(tree_finish(prog, seed)).failures, failures);
	CHECK_STR(job_look().state, "finished");
}

static void check_one(int seed, bool master, int signal)
{
	struct prog *prog = start_tree(seed);
	struct job_view job = job_await(WORKERS);

	strike(master ? job.master : job.worker[job.worker[0] == job.master], signal);
	finish_tree(prog, seed, 1);
}

TEST(sigkill_on_a_worker)
{
	check_one(1, false, SIGKILL);
}

TEST(sigsegv_on_a_worker)
{
	check_one(2, false, SIGSEGV);
}

TEST(sigkill_on_the_master)
{
	check_one(3, true, SIGKILL);
}

TEST(sigsegv_on_the_master)
{
	check_one(4, true, SIGSEGV);
}

TEST(all_workers_at_once)
{
	struct prog *prog = start_tree(5);
	struct job_view job = job_await(WORKERS);

	for (int i = 0; i < WORKERS; i++)
		CHECK(kill(job.worker[i], SIGKILL) == 0);
	for (int i = 0; i < WORKERS; i++)
		WAIT_FOR(!pid_alive(job.worker[i]));
	finish_tree(prog, 5, WORKERS);
}

/* A child of the driver that is not in @job, and is not @last. */
static pid_t newcomer(const struct job_view *job, pid_t last)
{
	struct pids children = pids_where(PID_PARENT, job->driver);

	for (size_t i = 0; i < children.count; i++) {
		bool known = children.pid[i] == job->agent || children.pid[i] == last;

		for (int w = 0; w < job->workers; w++)
			known |= children.pid[i] == job->worker[w];
		if (!known)
			return children.pid[i];
	}
	return 0;
}

TEST(each_replacement_as_soon_as_it_is_born)
{
	struct prog *prog = start_tree(6);
	struct job_view job = job_await(WORKERS);
	pid_t victim = job.master, next;

	for (int kills = 0; kills < 20; kills++, victim = next) {
		CHECK(kill(victim, SIGKILL) == 0);
		WAIT_FOR((next = newcomer(&job, victim)));
	}
	finish_tree(prog, 6, 20);
}

TEST(a_hundred_kills_in_one_run)
{
	struct prog *prog = start_tree(7);

	for (int kills = 0; kills < 100; kills++)
		strike(tree_busy_worker(), kills % 3 ? SIGKILL : SIGSEGV);
	finish_tree(prog, 7, 100);
}

TEST(kills_without_a_job_folder)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = tree_start(WORKERS, UNNAMED, 8);
	for (int kills = 0; kills < 20; kills++)
		strike(tree_busy_worker(), SIGKILL);
	CHECK_EQ(stats_of(tree_finish(prog, 8)).failures, 20);
}

TEST(the_only_worker)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = tree_start(1, UNNAMED, 9);
	for (int kills = 0; kills < 10; kills++)
		strike(tree_busy_worker(), SIGKILL);
	tree_finish(prog, 9);
}

/* These workers never sleep, so the kills land in the scheduler and in quick code. */
TEST(kills_at_full_speed)
{
	struct prog *prog = start_job(3, built("examples/fib"), "45");
	int kills = 0;

	job_await(3);
	for (int turn = 0; turn < 60 && !prog_ended(prog); turn++) {
		struct job_view job = job_look();
		pid_t victim = job.worker[turn % 3];

		kills += victim > 0 && !kill(victim, SIGKILL);
		await_time(now_ns() + turn % 16 * MSEC);
	}
	CHECK_PRINTS(prog, "1134903170\n");
	CHECK_GE(kills, 1);
}

TEST(sigkill_on_the_agent)
{
	struct prog *prog = start_tree(10);

	for (int kills = 0; kills < 3; kills++) {
		strike(job_await(WORKERS).agent, SIGKILL);
		await_marks(10);
	}
	job_await(WORKERS);
	tree_finish(prog, 10);
	/* The last agent saved the result. */
	unlink(MARKS);
	flag_raise(SLOW);
	prog = prog_wait(tree_start(WORKERS, NAMED, 10));
	tree_finish(prog, 10);
	CHECK_EQ(marks(NULL), 0);
}

TEST(the_agent_and_a_worker_together)
{
	struct prog *prog = start_tree(11);
	struct job_view job = job_await(WORKERS);

	CHECK(kill(job.agent, SIGKILL) == 0);
	strike(job.master, SIGKILL);
	job_await(WORKERS);
	tree_finish(prog, 11);
}
