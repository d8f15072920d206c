// SPDX-License-Identifier: MIT
/* One node, and stores that are folders. */
#include "watch.h"

#define THREE_OF_THEM "--reliability", "0.999999"
#define A_AND_B "--store", folder_store("a"), "--store", folder_store("b")
#define A_B_AND_C A_AND_B, "--store", folder_store("c")

static const char *const names[] = { "a", "b", "c" };

static const char *primary(void)
{
	for (;; test_pause())
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (replica(names[i]).primary)
				return names[i];
}

/* At one stroke: rm -r would race with the agent, and could leave a replica that it has mended. */
static void empty(const char *store)
{
	CHECK(!mkdir("doomed", 0755));
	CHECK(!renameat2(AT_FDCWD, "doomed", AT_FDCWD, store, RENAME_EXCHANGE));
	AWAIT(!prog_run("rm", "-rf", "doomed")->status);
}

static void empty_all_but(const char *kept)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(names[i], kept) != 0)
			empty(names[i]);
}

TEST(deleted_replicas_are_made_again)
{
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(THREE_OF_THEM, A_B_AND_C);
	for (size_t kept = 0; kept < ARRAY_SIZE(names); kept++) {
		struct leaf_runs saved = await_saved(names[kept], 10);

		await_replicas(JOB, 3);
		empty_all_but(names[kept]);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			AWAIT(holds_all(names[i], &saved));
	}
	await_replicas(JOB, 3);
	finish_leaves(job);
	CHECK_EQ(leaf_runs().starts, LEAVES);
	CHECK_EQ(said(job, SAID_GIVEN_UP), 3);
	CHECK_LE(said(job, SAID_SHORT), 2);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_tidy(names[i], 1);
}

TEST(a_replica_that_was_made_again_is_enough_to_resume)
{
	struct leaf_runs saved;
	const char *first;
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(THREE_OF_THEM, A_B_AND_C);
	first = primary();
	await_saved(first, 30);
	empty_all_but(strcmp(first, "c") ? "c" : "a");
	saved = await_saved(first, 30);
	kill_everything(job);
	empty_all_but(first);

	finish_leaves(start_leaves(THREE_OF_THEM, A_B_AND_C));
	CHECK_EQ(leaves_redone(&saved), 0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_tidy(names[i], 1);
}

TEST(a_deletion_is_noticed_during_a_long_task)
{
	struct prog *job;

	flag_raise(SLOW);
	job = start_with(ARGV(A_AND_B, "--", test_prog("waits")));
	await_replicas(JOB, 2);
	await_time(now_ns() + SEC);
	empty("b");
	AWAIT(holdings_of("b").whole);
	flag_lower(SLOW);
	CHECK_EXIT(job, 0);
}

TEST(a_store_that_is_gone_is_replaced_by_a_spare)
{
	struct prog *job;
	const char *first, *spare;

	flag_raise(SLOW);
	job = start_leaves(A_B_AND_C);
	await_replicas(JOB, 2);
	first = primary();
	spare = !replica("a").listed ? "a" : !replica("b").listed ? "b" : "c";
	CHECK(!rename(first, "doomed"));
	AWAIT(!prog_run("rm", "-rf", "doomed")->status);
	AWAIT(replica(first).lost && replica(spare).whole);
	await_copy(primary(), spare);

	/* It is not needed when it returns, and keeps nothing. */
	CHECK(!mkdir(first, 0755));
	AWAIT(!replica(first).listed);
	finish_leaves(job);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_tidy(names[i], strcmp(names[i], first) != 0);
}

TEST(the_count_follows_the_reliability)
{
	static const char *const wanted[] = { "0.99", "0.9999", "0.999999" };

	for (unsigned int count = 1; count <= ARRAY_SIZE(wanted); count++) {
		struct prog *job;
		size_t areas = 0;

		CHECK(!mkdir(wanted[count - 1], 0755) && !chdir(wanted[count - 1]));
		flag_raise(SLOW);
		job = start_leaves("--reliability", wanted[count - 1], A_B_AND_C);
		CHECK_GE(await_replicas(JOB, count).reliability * 1e9 + 1,
			 strtod(wanted[count - 1], NULL) * 1e9);
		CHECK_EQ(test_count(prog_run(built("bin/filch"), "status", "--json", JOB)->out,
				    "\"shadow\""),
			 count - 1);
		/* The line of --stats, and nothing else. */
		CHECK_EQ(said(finish_leaves(job), "\n"), 1);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			areas += holdings_of(names[i]).areas;
		CHECK_EQ(areas, count);
	}
}

TEST(too_few_stores_are_reported_once)
{
	struct prog *job = finish_leaves(start_leaves(THREE_OF_THEM, A_AND_B));

	CHECK_EQ(said(job, "0.999999" SAID_SHORT "2 replicas give 0.9999;"), 1);
}

TEST(a_stopped_agent_is_replaced_and_its_store_refilled)
{
	const char *first, *other;
	struct prog *job;
	pid_t agent;

	flag_raise(SLOW);
	job = start_leaves("--reliability", "0.9999", A_AND_B);
	await_replicas(JOB, 2);
	first = primary();
	other = strcmp(first, "a") ? "a" : "b";
	agent = replica(first).agent;
	CHECK(agent > 0 && !kill(agent, SIGSTOP));
	AWAIT(replica(other).primary && replica(first).lost);
	CHECK(stores_in(JOB, "").reliability < 0.9999);
	await_saved(other, holdings_of(first).leaves.ends + 30);
	CHECK_EQ(said(job, SAID_SHORT "1 replica gives 0.99;"), 1);
	CHECK_EQ(said(job, SAID_REACHED), 0);

	CHECK(!kill(agent, SIGCONT));
	await_replicas(JOB, 2);
	await_copy(other, first);
	finish_leaves(job);
	CHECK_EQ(said(job, xformat("%s" SAID_GIVEN_UP, first)), 1);
	CHECK_EQ(said(job, SAID_REACHED), 1);
}

TEST(a_stopped_agent_costs_no_memory_and_does_not_hold_the_exit)
{
	struct prog *job;
	uint64_t ended;
	pid_t agent;

	flag_raise(SLOW);
	job = start_with(ARGV(A_AND_B, "--overhead", "100", "--", test_prog("bulky")));
	await_replicas(JOB, 2);
	await_marks(2);
	agent = replica("a").agent;
	CHECK(agent > 0 && !kill(agent, SIGSTOP));
	check_memory_is_bounded(job);
	ended = now_ns();
	flag_lower(SLOW);
	CHECK_LACKS(CHECK_EXIT(job, 0)->err, "lacks");
	CHECK_LE(now_ns() - ended, 10 * SEC);
	CHECK(!pid_alive(agent));
	check_tidy("b", 1);
}

TEST(a_killed_agent_is_restarted_in_a_new_area)
{
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(A_AND_B);
	for (int round = 0; round < 3; round++) {
		pid_t agent;

		await_replicas(JOB, 2);
		agent = replica("a").agent;
		CHECK(agent > 0 && !kill(agent, SIGKILL));
		AWAIT(replica("a").agent != agent);
		await_marks(10);
		await_copy("b", "a");
	}
	CHECK_EQ(stats_of(finish_leaves(job)).failures, 3);
	check_tidy("a", 1);
}

TEST(the_loss_of_every_store_is_reported)
{
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves("--store", folder_store("a"));
	await_saved("a", 10);
	CHECK(!rename("a", "doomed"));
	AWAIT(!prog_run("rm", "-rf", "doomed")->status);
	AWAIT(said(job, "protection is lost: no store is left"));
	await_marks(20);
	CHECK(!mkdir("a", 0755));
	await_saved("a", 20);
	AWAIT(said(job, "protection is regained"));
	CHECK_EQ(said(finish_leaves(job), "protection is"), 2);
	check_tidy("a", 1);
}

TEST(a_graceful_stop_leaves_all_replicas_current)
{
	struct leaf_runs saved;
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(THREE_OF_THEM, A_B_AND_C);
	await_replicas(JOB, 3);
	/* The primary has just been sent results that the shadows wait for. */
	saved = await_saved(primary(), 40);
	CHECK(!kill(job->pid, SIGTERM));
	CHECK_EXIT(job, EX_TEMPFAIL);
	CHECK_EQ(pids_where(PID_GROUP, job->pid).count, 0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		check_tidy(names[i], 1);
		CHECK(holds_all(names[i], &saved));
		CHECK_EQ(holdings_of(names[i]).leaves.ends, holdings_of("a").leaves.ends);
	}
}

TEST(running_a_finished_job_again_adds_no_area)
{
	for (int round = 0; round < 3; round++) {
		finish_leaves(start_leaves(A_AND_B));
		CHECK_EQ(leaf_runs().starts, LEAVES);
		check_tidy("a", 1);
		check_tidy("b", 1);
	}
}

static struct prog *start_carrier(void)
{
	return start_with(ARGV(A_AND_B, "--overhead", "100", "--", test_prog("carries")));
}

TEST(a_shadow_has_the_blobs_and_the_inputs_of_its_results)
{
	const char *first, *shadow;
	struct prog *job;

	test_write("seed", "x");
	flag_raise(SLOW);
	job = start_carrier();
	await_replicas(JOB, 2);
	first = primary();
	shadow = strcmp(first, "a") ? "a" : "b";
	flag_raise("go");
	AWAIT(holdings_of(shadow).results);
	kill_everything(job);
	empty(first);
	test_remove(JOB);
	flag_lower(SLOW);

	test_write("seed", "other");
	CHECK_HAS(CHECK_EXIT(start_carrier(), EX_DATAERR)->err, "seed");
	test_write("seed", "x");
	CHECK_PRINTS(start_carrier(), "x\n");
	CHECK_EQ(marks("made"), 1);
}
