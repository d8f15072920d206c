// SPDX-License-Identifier: MIT
/* One node resumes from what is left of its stores. */
#include "scene.h"

#define ABC ARGV("a", "b", "c")
#define AB ARGV("a", "b")

TEST_LIMIT(any_one_of_three_replicas_is_enough, 120)
{
	struct leaf_runs saved = killed_leaves(ABC, ALL_THREE);

	shell("mkdir kept; cp -a a b c " JOB " kept");
	for (const char *name = "abc"; *name; name++) {
		struct prog *job;

		shell(xformat("rm -rf a b c " JOB "; cp -a kept/%c kept/" JOB " .", *name));
		job = CHECK_REUSES(&saved, AS_IT_WAS);
		CHECK_EQ(said(job, "cannot use the store"), 2);
		CHECK_EQ(said(job, SAID_GIVEN_UP), 0);
		CHECK_LACKS(job->err, SAID_REDONE);
		check_tidy(xformat("%c", *name), 1);
	}
}

TEST(an_emptied_store_is_filled_and_a_lost_one_stays_a_candidate)
{
	struct leaf_runs saved = killed_leaves(ABC, ALL_THREE);
	struct prog *job;

	shell("rm -r a/* b");
	job = start_leaves(AS_IT_WAS);
	AWAIT(holds_all("a", &saved));
	CHECK(!mkdir("b", 0755));
	AWAIT(holds_all("b", &saved));
	finish_leaves(job);
	CHECK_EQ(leaves_redone(&saved), 0);
}

TEST(different_damage_in_each_replica_is_merged)
{
	struct leaf_runs saved = killed_leaves(ABC, ALL_THREE);
	struct prog *job;

	ruin_a_third_of_each(&saved);
	job = CHECK_REUSES(&saved, AS_IT_WAS);
	CHECK_EQ(said(job, " is damaged: "), 3);
	CHECK_LACKS(job->err, SAID_REDONE);
	CHECK_EXIT(filch("check", JOB), 0);
}

TEST(facts_without_their_manifest_are_not_used)
{
	struct leaf_runs saved = killed_leaves(ARGV("a"), STORE("a"));
	struct prog *job;

	overwrite(longest("a/*.area/manifest"), 100, "ruined", 6);
	job = finish_leaves(start_leaves(AS_IT_WAS));
	CHECK_HAS(job->err, "have lost their manifest");
	CHECK_EQ(leaves_redone(&saved), saved.ends);
	check_tidy("a", 1);
}

TEST(the_loss_of_every_store_is_said)
{
	struct leaf_runs saved = killed_leaves(AB, STORE("a"), STORE("b"));

	shell("rm -r a b");
	CHECK_HAS(finish_leaves(start_leaves(AS_IT_WAS))->err, SAID_STARTS_OVER);
	CHECK_EQ(leaves_redone(&saved), saved.ends);
}

TEST_LIMIT(a_store_rebuilds_the_job_folder, 120)
{
	static const char *const losses[] = { "rm -r " JOB, "rm " JOB "/*",
					      "truncate -s -9 " JOB "/job.json" };
	struct leaf_runs saved = killed_leaves(ABC, ALL_THREE);

	/* a alone is not enough, so the others must be found. */
	ruin_results("a/*.area/*.seg", 0);
	shell("mkdir kept; cp -a a b c " JOB " kept");
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		shell(xformat("rm -r a b c " JOB "; cp -a kept/* .; %s", losses[i]));
		CHECK_HAS(CHECK_REUSES(&saved, STORE("a"))->err, "it is rebuilt from");
		CHECK_HAS(CHECK_EXIT(filch("check", JOB), 0)->out, "replicas     3\n");
	}
}

TEST(a_damaged_manifest_does_not_start_over_in_silence)
{
	killed_leaves(ARGV("a"), STORE("a"));
	shell("truncate -s -9 " JOB "/job.json");
	CHECK_HAS(CHECK_EXIT(start_leaves(AS_IT_WAS), EX_IOERR)->err, "--store");
}

TEST(a_store_alone_refuses_another_input_build_or_arguments)
{
	struct leaf_runs saved;
	char *before;

	test_write("table", "1");
	saved = killed_leaves(ARGV("a"), STORE("a"), "--input", "table");
	shell(xformat("rm -r " JOB "; cp %s other; echo >>other", test_prog("leaves")));
	before = fingerprint("a");
	test_write("table", "2");
	CHECK_HAS(CHECK_EXIT(start_leaves(STORE("a")), EX_DATAERR)->err, "another table");
	test_write("table", "1");
	setenv("LD_LIBRARY_PATH", built("lib"), 1);
	CHECK_HAS(CHECK_EXIT(start_with(ARGV(STORE("a"), "--", "./other")), EX_DATAERR)->err,
		  "another build");
	CHECK_HAS(CHECK_EXIT(start_with(ARGV(STORE("a"), "--", test_prog("leaves"), "halves")),
			     EX_DATAERR)
			  ->err,
		  "other arguments");
	CHECK_STR(fingerprint("a"), before);
	CHECK(!test_exists(JOB));
	CHECK_REUSES(&saved, STORE("a"));
}

/* The store was away when the results were dropped, and its manifest does not know of that. */
TEST(a_store_that_missed_a_redo_brings_nothing_back)
{
	struct leaf_runs saved = killed_leaves(AB, STORE("a"), STORE("b"));
	struct prog *job;

	CHECK(!rename("b", "away"));
	shell("rm -r a/*");
	job = start_leaves("--redo", "leaf");
	AWAIT(holdings_of("a").whole);
	kill_everything(job);
	shell("mv away b; rm -r " JOB);
	finish_leaves(start_leaves(STORE("b")));
	CHECK_EQ(leaves_redone(&saved), saved.ends);
}

TEST(stores_can_be_added_to_a_job_that_had_none)
{
	struct leaf_runs saved;
	struct prog *job;

	flag_raise(SLOW);
	job = start_leaves(AS_IT_WAS);
	await_marks(100);
	CHECK(!kill(job->pid, SIGTERM));
	CHECK_EXIT(job, EX_TEMPFAIL);
	CHECK_HAS(test_read(JOB "/job.json", NULL), "{\"filch_job\": 1,");
	CHECK_LACKS(test_read(JOB "/job.json", NULL), "\"home\"");

	saved = killed_leaves(ARGV("a"), STORE("a"));
	/* A filch that knows no stores must refuse it. */
	CHECK_HAS(test_read(JOB "/job.json", NULL), "{\"filch_job\": 2,");
	kill_when_saved(start_leaves("--store", "a,p=0.5", STORE("b")), AB);
	CHECK_HAS(test_read(JOB "/job.json", NULL), "/a,p=0.5,");
	test_remove("a");
	CHECK_REUSES(&saved, AS_IT_WAS);
}

static struct prog *run_stuck(const char *mode)
{
	return start_with(ARGV(STORE("hung"), STORE("b"), "--", test_prog("stuck"), mode));
}

TEST(a_store_that_hangs_does_not_hang_the_resume)
{
	static const char *const flags[] = { "hang-read", "hang-look" };

	CHECK_PRINTS(run_stuck(NULL), "42\n");
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct prog *job;

		flag_raise(flags[i]);
		job = CHECK_PRINTS(run_stuck(NULL), "42\n");
		CHECK_EQ(said(job, "It does not answer"), 1);
		AWAIT(!pids_where(PID_GROUP, job->pid).count);
		flag_lower(flags[i]);
	}
	CHECK_EQ(marks("answer"), 1);
}

TEST(a_replay_finds_its_task_in_a_store_and_alters_nothing)
{
	char *before;

	CHECK_EXIT(run_stuck("fail"), EX_SOFTWARE);
	test_remove("hung");
	before = fingerprint("b " JOB);
	CHECK_HAS(CHECK_EXIT(filch("replay", JOB), EX_SOFTWARE)->err, "as was asked");
	CHECK_EQ(marks("answer"), 2);
	CHECK_STR(fingerprint("b " JOB), before);
}
