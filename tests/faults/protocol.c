// SPDX-License-Identifier: MIT
/* The worked examples and the cost model of the recovery protocols, by counting executions. */
#include "faults/stop.h"

struct scene {
	struct prog *prog;
	pid_t master, worker1, worker2, worker3;
};

/*
 * Worker 2 stole task 11 from worker 1 and finished it, and stole task 3 from the master.
 * Worker 3 stole 3's child 13 from worker 2, and has finished 13's child 17.
 */
static struct scene set_scene(enum naming naming)
{
	struct scene scene = { .prog = filch_startv(4, naming, ARGV(test_prog("example")), NULL) };

	scene.master = marker("root");
	scene.worker1 = marker("1");
	scene.worker2 = marker("park 2");
	scene.worker3 = marker("park 3");
	flag_raise("spawn 11");
	flag_raise("free 2");
	CHECK_EQ(marker("11"), scene.worker2);
	flag_raise("spawn 3");
	CHECK_EQ(marker("3"), scene.worker2);
	flag_raise("spawn 13");
	flag_raise("free 3");
	CHECK_EQ(marker("13"), scene.worker3);
	CHECK_EQ(marker("13 has E"), scene.worker3);
	return scene;
}

/* Returns when task 3 has started again. */
static void kill_worker2(const struct scene *scene)
{
	CHECK(kill(scene->worker2, SIGKILL) == 0);
	WAIT_FOR(marks("3") == 2);
}

static void end_scene(const struct scene *scene)
{
	flag_raise("spawn 13");
	flag_raise("join 13");
	flag_raise("end 13");
	flag_raise("join 11");
	flag_raise("join 3");
	CHECK_PRINTS(scene->prog, "DE\n");
	CHECK_EQ(marks("11"), 1);
	CHECK_EQ(marks("17"), 1);
	CHECK_EQ(marks("1"), 1);
}

TEST(the_worked_example)
{
	struct scene scene = set_scene(NAMED);
	struct job_view before = job_await(4), after;

	kill_worker2(&scene);
	after = job_await(4);
	/* The replacement has worker 2's id, and runs its unfinished task. */
	for (int id = 0; id < 4; id++)
		CHECK_EQ(after.worker[id],
			 before.worker[id] == scene.worker2 ? marker("3") : before.worker[id]);
	end_scene(&scene);
	CHECK_EQ(marker("1 has D"), scene.worker1);
	CHECK_EQ(marks("3"), 2);
	CHECK_EQ(marks("root"), 1);
}

TEST(wherever_13_runs_next_17_is_not_run_again)
{
	struct scene scene = set_scene(UNNAMED);

	kill_worker2(&scene);
	CHECK(kill(scene.worker3, SIGKILL) == 0);
	WAIT_FOR(!pid_alive(scene.worker3));
	end_scene(&scene);
	CHECK_EQ(marks("13"), 2);
}

TEST(the_twin_inherits_a_running_orphan)
{
	struct scene scene = set_scene(UNNAMED);

	kill_worker2(&scene);
	WAIT_FOR(marks("3 spawned") == 2);
	/* The twin joins, and worker 1 comes free: either could start 13 again. */
	flag_raise("join 13");
	flag_raise("join 11");
	marker("1 has D");
	await_time(now_ns() + 100 * MSEC);
	end_scene(&scene);
	CHECK_EQ(marks("13"), 1);
	CHECK_EQ(marker("13 ends"), scene.worker3);
}

TEST(an_orphans_result_waits_for_the_twin_to_ask)
{
	struct scene scene = set_scene(UNNAMED);

	flag_lower("spawn 13");
	kill_worker2(&scene);
	flag_raise("end 13");
	CHECK_EQ(marker("13 ends"), scene.worker3);
	end_scene(&scene);
	CHECK_EQ(marks("13"), 1);
}

TEST(parent_and_grandparent_die_together)
{
	struct scene scene = set_scene(UNNAMED);

	CHECK(kill(scene.master, SIGKILL) == 0);
	kill_worker2(&scene);
	end_scene(&scene);
	CHECK_EQ(marks("root"), 2);
	CHECK_EQ(marks("13"), 1);
}

/* Each death may cost the leaf that was running, or one that had all but returned. */
static void check_cost_of_deaths(bool master)
{
	enum {
		DEATHS = 5
	};
	struct prog *prog = start_leaves(NULL);
	struct stats stats;

	for (int i = 0; i < DEATHS; i++) {
		struct job_view job = job_await(WORKERS);
		pid_t victim = master ? job.master : job.worker[job.worker[0] == job.master];

		CHECK(kill(victim, SIGKILL) == 0);
		WAIT_FOR(!pid_alive(victim));
		await_marks(10 * WORKERS);
	}
	stats = stats_of(finish_leaves(prog));
	CHECK_EQ(stats.failures, DEATHS);
	CHECK_LE(leaf_runs().starts, LEAVES + DEATHS);
	CHECK(stats.redone_seconds > 0);
}

TEST(a_dead_master_costs_at_most_one_task)
{
	check_cost_of_deaths(true);
}

TEST(a_dead_worker_costs_at_most_the_task_that_it_ran)
{
	check_cost_of_deaths(false);
}

/*
 * fib(42) has 866 million tasks and a critical path of 42. Steals follow the critical path,
 * and facts follow the steals and the ticks, at each of which a worker saves one path.
 */
TEST(steals_and_facts_follow_the_critical_path)
{
	enum {
		DEPTH = 42,
		THIEVES = 2,
		TICK_MS = 10
	};
	struct prog *prog = start_job(THIEVES, built("examples/fib"), "42");
	struct stats stats = stats_of(CHECK_PRINTS(prog, "267914296\n"));
	long ticks = (long)(prog->took / (TICK_MS * MSEC)) + 1;

	CHECK_GE(stats.steals, 1);
	CHECK_LE(stats.steals, 8 * THIEVES * DEPTH);
	CHECK_GE(stats.facts, 1);
	CHECK_LE(stats.facts, 2 * DEPTH * (stats.steals + THIEVES * ticks));
	CHECK_GE(stats.bytes_stored, 1);
	CHECK_EQ(stats.failures, 0);
	CHECK(stats.redone_seconds == 0);
}
