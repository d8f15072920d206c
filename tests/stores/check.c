// SPDX-License-Identifier: MIT
/* filch check, with and without --repair. */
#include "scene.h"

#define ABC ARGV("a", "b", "c")
#define AB ARGV("a", "b")
#define UNSOUND 1

static json_t *checked(int status)
{
	json_t *json = json_loads(CHECK_EXIT(filch("check", "--json", JOB), status)->out, 0, NULL);

	CHECK_EQ(json_is_true(json_object_get(json, "sound")), !status);
	return json;
}

static long long replicas_in(const json_t *json)
{
	return json_integer_value(json_object_get(json, "replicas"));
}

static const char *states_in(const json_t *json)
{
	const char *states = "";
	const json_t *store;
	size_t i;

	json_array_foreach(json_object_get(json, "stores"), i, store)
		states = xformat("%s%s%s", states, i ? " " : "",
				 json_string_value(json_object_get(store, "state")));
	return states;
}

TEST(check_tells_each_stores_state_and_alters_nothing)
{
	json_t *json;
	char *before;

	killed_leaves(ABC, ALL_THREE);
	json = checked(0);
	CHECK_STR(states_in(json), "whole whole whole");
	CHECK(json_real_value(json_object_get(json, "reliability")) > 0.9999989);

	ruin_results("b/*.area/*.seg", 0);
	test_remove("c");
	before = fingerprint("a b " JOB);
	json = checked(UNSOUND);
	CHECK_STR(states_in(json), "whole damaged gone");
	CHECK_EQ(replicas_in(json), 1);
	CHECK_HAS(CHECK_EXIT(filch("check", JOB), UNSOUND)->out,
		  "reliability  0.99; the wanted one is 0.999999\n");
	CHECK_STR(fingerprint("a b " JOB), before);
}

TEST(a_store_that_missed_a_start_is_stale)
{
	killed_leaves(AB, STORE("a"), STORE("b"));
	CHECK(!rename("b", "away"));
	finish_leaves(start_leaves(AS_IT_WAS));
	CHECK(!rename("away", "b"));
	CHECK_STR(states_in(checked(UNSOUND)), "whole stale");
	CHECK_EXIT(filch("check", "--repair", JOB), 0);
	test_remove("a");
	CHECK_EQ(stats_of(finish_leaves(start_leaves(AS_IT_WAS))).facts, 0);
}

TEST(a_running_job_is_checked_but_not_repaired)
{
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(STORE("a"), STORE("b"));
	await_replicas(JOB, 2);
	for (int i = 0; i < 20; i++) {
		await_marks(2);
		CHECK(json_is_true(json_object_get(checked(0), "running")));
	}
	CHECK_HAS(CHECK_EXIT(filch("check", "--repair", JOB), EX_DATAERR)->err, "running job");
	finish_leaves(job);
	CHECK_EQ(leaf_runs().starts, LEAVES);
}

TEST(repair_merges_different_damage)
{
	struct leaf_runs saved = killed_leaves(ABC, ALL_THREE);
	char *before;

	ruin_a_third_of_each(&saved);
	CHECK_EQ(replicas_in(checked(UNSOUND)), 0);
	CHECK_EXIT(filch("check", "--repair", JOB), 0);
	CHECK_STR(states_in(checked(0)), "whole whole whole");
	before = fingerprint("a b c " JOB);
	CHECK_EXIT(filch("check", "--repair", JOB), 0);
	CHECK_STR(fingerprint("a b c " JOB), before);
	shell("rm -r a c " JOB);
	CHECK_REUSES(&saved, STORE("b"));
}

TEST(repair_takes_a_replacement)
{
	struct leaf_runs saved = killed_leaves(AB, STORE("a"), STORE("b"));

	test_remove("b");
	CHECK_HAS(CHECK_EXIT(filch("check", "--repair", JOB), UNSOUND)->err, "--store");
	CHECK_EXIT(filch("check", STORE("c"), JOB), EX_USAGE);
	CHECK_EXIT(filch("check", "--repair", "--store", "missing", JOB), EX_USAGE);
	CHECK_EXIT(filch("check", "--repair", "--forget", "unknown", JOB), EX_USAGE);
	CHECK_EXIT(filch("check", "--repair", STORE("c"), "--forget", "b", JOB), 0);
	CHECK_STR(states_in(checked(0)), "whole whole");
	test_remove("a");
	CHECK_LACKS(CHECK_REUSES(&saved, AS_IT_WAS)->err, "store b");
}

/* The facts were computed from an input that only the area's manifest knows. */
TEST(repair_keeps_facts_under_their_own_manifest)
{
	struct prog *job;

	flag_raise(SLOW);
	test_write("table", "1");
	job = start_leaves(STORE("a"), "--input", "table");
	kill_when_saved(job, ARGV("a"));
	/* This start drops the input from job.json, and never sees the store. */
	CHECK(!rename("a", "away"));
	job = start_leaves("--output", "table");
	AWAIT(!test_count(test_read(JOB "/job.json", NULL), "/table"));
	kill_everything(job);
	CHECK(!rename("away", "a"));
	CHECK_EXIT(filch("check", "--repair", STORE("b"), "--forget", "a", JOB), 0);
	test_write("table", "2");
	CHECK_HAS(CHECK_EXIT(start_leaves(AS_IT_WAS), EX_DATAERR)->err, "another table");
}

TEST(the_last_store_can_be_forgotten)
{
	struct leaf_runs saved = killed_leaves(ARGV("a"), STORE("a"));

	CHECK_EXIT(filch("check", "--repair", "--forget", "a", JOB), 0);
	CHECK(is_blank("a"));
	CHECK_REUSES(&saved, AS_IT_WAS);
	CHECK(is_blank("a"));
}

static void check_some_store_has(const struct leaf_runs *saved)
{
	struct holdings a = holdings_of("a"), b = holdings_of("b"), c = holdings_of("c");

	for (int i = 0; i < LEAVES; i++)
		CHECK(!saved->ended[i] ||
		      a.leaves.ended[i] + b.leaves.ended[i] + c.leaves.ended[i]);
}

TEST_LIMIT(a_kill_during_repair_loses_nothing, 180)
{
	struct leaf_runs saved = killed_leaves(ABC, ALL_THREE);
	uint64_t whole;

	ruin_a_third_of_each(&saved);
	shell("mkdir kept; cp -a a b c " JOB " kept");
	whole = CHECK_EXIT(filch("check", "--repair", JOB), 0)->took;
	for (uint64_t step = 1; step <= 24; step++) {
		struct prog *repair;

		shell("rm -r a b c " JOB "; cp -a kept/* .");
		repair = prog_start(built("bin/filch"), "check", "--repair", JOB);
		await_time(repair->started + whole * step / 24);
		kill(-repair->pid, SIGKILL);
		AWAIT(!pids_where(PID_GROUP, prog_wait(repair)->pid).count);
		check_some_store_has(&saved);
		if (step % 8 == 4) {
			CHECK_REUSES(&saved, AS_IT_WAS);
			continue;
		}
		CHECK_EXIT(filch("check", "--repair", JOB), 0);
		CHECK(holds_all("b", &saved));
	}
}

TEST(a_plain_folder_is_checked_repaired_and_given_stores)
{
	struct leaf_runs saved;
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(AS_IT_WAS);
	await_marks(120);
	CHECK(!kill(job->pid, SIGTERM));
	CHECK_EXIT(job, EX_TEMPFAIL);
	CHECK_STR(states_in(checked(0)), "whole");
	ruin_results(JOB "/*.seg", 0);
	CHECK_STR(states_in(checked(UNSOUND)), "damaged");
	CHECK_EXIT(filch("check", "--repair", JOB), 0);
	CHECK_HAS(test_read(JOB "/job.json", NULL), "{\"filch_job\": 1,");

	CHECK_EXIT(filch("check", "--repair", STORE("a"), STORE("b"), JOB), 0);
	CHECK_EQ(replicas_in(checked(0)), 2);
	saved = holdings_of("a").leaves;
	CHECK_GE(saved.ends, 20);
	shell("rm -r b " JOB);
	CHECK_LACKS(CHECK_REUSES(&saved, STORE("a"))->err, "damaged");
}

TEST(check_needs_a_job)
{
	CHECK_EXIT(filch("check"), EX_USAGE);
	CHECK_HAS(CHECK_EXIT(filch("check", JOB), EX_USAGE)->err, "does not exist");
	finish_leaves(start_leaves(AS_IT_WAS));
	shell("truncate -s -9 " JOB "/job.json");
	CHECK_HAS(CHECK_EXIT(filch("check", JOB), EX_IOERR)->err, "job.json");
}
