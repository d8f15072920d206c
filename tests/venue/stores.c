// SPDX-License-Identifier: MIT
/* The stores of several nodes, and what later starts make of them. */
#include "venue/nodes.h"

#define ANNEXES JOB "/nodes/*"

static void crash_with_annex(void)
{
	struct prog *first = found(), *second = start(JOIN);

	await_results(ANNEXES);
	KILL_ALL(first, second);
}

/* All the results that are left are in the annex. */
static void crash_and_lose_the_first_store(void)
{
	crash_with_annex();
	SHELL("rm -f " JOB "/*.seg " JOB "/store.mark " MARKS);
}

TEST(a_single_node_takes_over_the_annexes)
{
	struct prog *alone;

	crash_and_lose_the_first_store();
	alone = start("--job " JOB);
	job_await(1);
	CHECK(!test_exists(JOB "/nodes"));
	kill_everything(alone);
	flag_lower(SLOW);
	CHECK_PRINTS(start("--job " JOB), SUM);
	CHECK_LE(marks("leaf"), LEAVES - 1);
}

TEST(a_new_cluster_takes_over_the_annexes)
{
	crash_and_lose_the_first_store();
	CHECK_FINISH((flag_lower(SLOW), start(FOUND)));
	CHECK_LE(marks("leaf"), LEAVES - 1);
	CHECK(!test_exists(JOB "/nodes"));
}

TEST(redo_and_fresh_reach_the_annexes)
{
	static const char *const options[] = { "--redo leaf", "--fresh" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		test_remove(JOB);
		crash_and_lose_the_first_store();
		flag_lower(SLOW);
		CHECK_PRINTS(start(xformat("--job " JOB " %s", options[i])), SUM);
		CHECK_GE(marks("leaf"), LEAVES);
		CHECK(!test_exists(JOB "/nodes"));
	}
}

TEST(another_build_or_other_arguments_leave_the_annexes_alone)
{
	char *library = xformat("LD_LIBRARY_PATH='%s'", built("lib"));

	crash_and_lose_the_first_store();
	flag_lower(SLOW);
	SHELL("cp \"$READER\" other && echo >>other");
	CHECK_REFUSED(start_with("", "--job " JOB, "\"$READER\" 7"), EX_DATAERR, "other arguments");
	CHECK_REFUSED(start_with(library, FOUND, "./other"), EX_DATAERR, "another build");
	CHECK_PRINTS(start_with(library, FOUND " --accept-build", "./other"), SUM);
	CHECK_LE(marks("leaf"), LEAVES - 1);
}

TEST(an_annex_without_its_manifest_is_not_trusted)
{
	crash_and_lose_the_first_store();
	flag_lower(SLOW);
	SHELL("truncate -s 100 " ANNEXES "/job.json");
	CHECK_HAS(CHECK_PRINTS(start("--job " JOB), SUM)->err, "missing or damaged");
	CHECK_GE(marks("leaf"), LEAVES);
}

TEST(a_folder_is_in_use_while_any_node_lives)
{
	struct prog *first = found(), *second = start(JOIN);

	await_nodes(JOB, 2, 2);
	kill_everything(first);
	CHECK_HAS(CHECK_EXIT(start("--job " JOB), EX_DATAERR)->err, "in use");
	CHECK_HAS(CHECK_EXIT(start(FOUND " --fresh"), EX_DATAERR)->err, "in use");
	CHECK_HAS(CHECK_EXIT(start(FOUND " --redo leaf"), EX_DATAERR)->err, "in use");
	CHECK_HAS(CHECK_EXIT(prog_run(built("bin/filch"), "clean", JOB), EX_DATAERR)->err,
		  "in use");
	CHECK_FINISH(second);
}

TEST(the_last_node_leaves_a_whole_folder_without_the_first)
{
	struct prog *first = found(), *second = start(JOIN), *third = start(JOIN);

	await_nodes(JOB, 3, 3);
	kill_everything(first);
	CHECK_FINISH(second, third);
	CHECK(!test_exists(JOB "/nodes"));
	CHECK_STR(text_in(view_of(JOB), "state"), "finished");
	test_remove(MARKS);
	CHECK_EQ(test_count(CHECK_PRINTS(start("--job " JOB), SUM)->err, "\n"), 1);
	CHECK_EQ(marks("leaf"), 0);
}

TEST(the_shared_folder_may_be_named_beside_an_address)
{
	struct prog *first = found();
	struct prog *second = start(xformat("--join %s --job " JOB, lead_address(JOB)));

	await_nodes(JOB, 2, 2);
	CHECK_EQ(test_count(matches(ANNEXES), "\n"), 1);
	CHECK_FINISH(first, second);
}

static void crash_with_own_folder(void)
{
	struct prog *first = found(), *second = start(from_afar("--job own.job"));

	await_results("own.job");
	KILL_ALL(first, second);
	test_remove(MARKS);
}

TEST(a_folder_of_its_own_can_start_the_cluster_next_time)
{
	struct prog *first, *second;

	crash_with_own_folder();
	first = start("--listen 127.0.0.1 --job own.job");
	await_nodes("own.job", 1, 1);
	second = start(xformat("--join %s --job " JOB, lead_address("own.job")));
	await_nodes("own.job", 2, 1);
	CHECK_FINISH(first, second);
	CHECK_GE(stats_of(first).reused + stats_of(second).reused, 1);
}

TEST(a_folder_of_its_own_follows_the_clusters_redo)
{
	struct prog *first, *second;

	crash_with_own_folder();
	first = found_in("", FOUND " --redo leaf");
	second = start(from_afar("--job own.job"));
	await_nodes("own.job", 2, 1);
	kill_everything(first);
	CHECK_FINISH(second);
	CHECK_GE(marks("leaf"), LEAVES);
}

static void check_own_folder_is_refused(const char *cause)
{
	char *before = snapshot("own.job");

	CHECK_HAS(CHECK_EXIT(start(from_afar("--job own.job")), EX_DATAERR)->err, cause);
	CHECK_STR(snapshot("own.job"), before);
}

TEST(a_folder_that_has_dropped_other_results_is_refused)
{
	struct prog *first;

	crash_with_own_folder();
	flag_lower(SLOW);
	CHECK_PRINTS(start("--job own.job --redo leaf"), SUM);
	first = found_in("", FOUND " --redo leaf");
	check_own_folder_is_refused("has dropped results");
	CHECK_FINISH(first);
}

TEST(another_jobs_folder_is_refused_unless_it_is_to_be_dropped)
{
	struct prog *first, *second;

	CHECK_PRINTS(start("--job own.job"), SUM);
	first = found();
	check_own_folder_is_refused("holds another job");
	second = start(from_afar("--job own.job --fresh"));
	await_nodes("own.job", 2, 1);
	CHECK_FINISH(first, second);
}

TEST(a_users_folder_called_nodes_is_not_ours)
{
	SHELL("mkdir -p " JOB "/nodes/alpha");
	CHECK_REFUSED(start(FOUND " --fresh"), EX_DATAERR, "such as nodes");
}

TEST(clean_removes_the_annexes_and_the_secret_but_no_stray_file)
{
	crash_with_annex();
	SHELL("cd " ANNEXES " && touch notes");
	CHECK_REFUSED(prog_start(built("bin/filch"), "clean", JOB), EX_DATAERR, "notes");
	SHELL("rm " ANNEXES "/notes");
	CHECK_EXIT(prog_run(built("bin/filch"), "clean", JOB), 0);
	CHECK(!test_exists(JOB));
}
