// SPDX-License-Identifier: MIT
/* The whole job is killed or stopped: nothing is left, and the same command goes on. */
#include "faults/stop.h"
#include "harness/trees.h"

static bool job_is_gone(const struct job_view *job)
{
	for (int i = 0; i < job->workers; i++)
		if (pid_alive(job->worker[i]))
			return false;
	return !pid_alive(job->agent) && !pids_where(PID_GROUP, job->driver).count;
}

TEST(sigkill_on_everything)
{
	check_protected(start_leaves(NULL));
}

TEST(sigkill_on_the_driver)
{
	struct prog *prog = start_leaves(NULL);
	struct job_view job = job_await(WORKERS);
	struct leaf_runs committed = await_commit();

	CHECK_EQ(job.driver, prog->pid);
	CHECK(kill(job.driver, SIGKILL) == 0);
	WAIT_WITHIN(SEC, job_is_gone(&job));
	CHECK_STR(job_look().state, "stopped");
	resume_leaves();
	CHECK_EQ(leaves_redone(&committed), 0);
}

TEST(a_new_agent_protects_the_work_before_it)
{
	struct prog *prog = start_leaves(NULL);
	pid_t agent = job_await(WORKERS).agent;

	CHECK(kill(agent, SIGKILL) == 0);
	WAIT_FOR(job_await(WORKERS).agent != agent);
	check_protected(prog);
}

TEST(a_resume_with_another_number_of_workers)
{
	struct prog *prog = start_leaves(NULL);
	struct leaf_runs committed = await_commit();

	kill_everything(prog);
	flag_lower(SLOW);
	finish_leaves(start_job(1, test_prog("leaves")));
	CHECK_EQ(leaves_redone(&committed), 0);
}

/* The kills come later and later, through the making of the folder and the first commits. */
TEST(sigkill_at_any_moment_of_the_start)
{
	flag_raise(SLOW);
	for (int round = 0; round < 40; round++) {
		struct prog *prog = tree_start(2, NAMED, 1);

		usleep(round * 500);
		kill_everything(prog);
		if (round % 4 == 3) {
			tree_finish(tree_start(2, NAMED, 1), 1);
			test_remove(JOB);
			flag_raise(SLOW);
		}
	}
}

static void check_stop(int signal, bool whole_group)
{
	struct prog *prog = start_leaves(NULL);
	struct job_view job = job_await(WORKERS);
	struct leaf_runs done = leaf_runs();

	CHECK(kill(whole_group ? -prog->pid : prog->pid, signal) == 0);
	WAIT_WITHIN(SEC, prog_ended(prog));
	CHECK_EXIT(prog, EX_TEMPFAIL);
	CHECK_HAS(prog->err, "resume");
	CHECK(job_is_gone(&job));
	CHECK_STR(job_look().state, "stopped");
	resume_leaves();
	/* A leaf leaves its last mark just before it returns. */
	CHECK_LE(leaves_redone(&done), WORKERS);
}

TEST(sigterm_commits_and_exits_75)
{
	check_stop(SIGTERM, false);
}

TEST(ctrl_c_commits_and_exits_75)
{
	check_stop(SIGINT, true);
}

TEST(sigterm_on_every_process_commits_and_exits_75)
{
	check_stop(SIGTERM, true);
}

TEST(a_finished_job_prints_again_and_runs_nothing)
{
	unsigned int before;

	resume_leaves();
	before = marks(NULL);
	for (int again = 0; again < 2; again++) {
		resume_leaves();
		CHECK_EQ(marks(NULL), before);
		CHECK_STR(job_look().state, "finished");
	}
}

TEST(without_a_job_nothing_is_remembered)
{
	for (int run = 1; run <= 2; run++) {
		finish_leaves(start_unnamed(WORKERS, test_prog("leaves")));
		CHECK_GE(leaf_runs().starts, run * LEAVES);
	}
}

static void check_no_leftovers(int signal)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_unnamed(WORKERS, test_prog("leaves"));
	await_marks(10 * WORKERS);
	CHECK_EQ(pids_where(PID_GROUP, prog->pid).count, 1 + WORKERS);
	CHECK(kill(prog->pid, signal) == 0);
	WAIT_WITHIN(SEC, !pids_where(PID_GROUP, prog->pid).count);
	CHECK_NE(prog_wait(prog)->status, 0);
}

TEST(no_process_outlives_the_driver_without_a_job)
{
	check_no_leftovers(SIGKILL);
	check_no_leftovers(SIGTERM);
}

TEST(no_process_outlives_a_finished_job)
{
	CHECK_EQ(pids_where(PID_GROUP, resume_leaves()->pid).count, 0);
}

/* Memory without a name goes with its last process, however that ends. */
static unsigned int check_shared_memory_is_nameless(pid_t pid)
{
	char *maps = test_read(xformat("/proc/%d/maps", pid), NULL);
	unsigned int shared = 0;

	for (char *line; (line = strsep(&maps, "\n"));) {
		if (!strstr(line, " rw-s "))
			continue;
		CHECK_LACKS(line, "/SYSV");
		if (!strstr(line, "anon_inode:"))
			CHECK_HAS(line, "(deleted)");
		shared++;
	}
	return shared;
}

TEST(shared_memory_has_no_name_to_leave_behind)
{
	struct job_view job;

	start_leaves(NULL);
	job = job_await(WORKERS);
	check_shared_memory_is_nameless(job.driver);
	check_shared_memory_is_nameless(job.agent);
	CHECK_GE(check_shared_memory_is_nameless(job.master), 1);
}
