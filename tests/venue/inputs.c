// SPDX-License-Identifier: MIT
/* Files that only some nodes read, or have. A second node works in the folder "far". */
#include "venue/nodes.h"

#define FAR "cd far;"
#define DIFFERS "table is not the same on this node as on another"

/* NULL for no such file. */
static void give_tables(const char *near, const char *far)
{
	CHECK(mkdir("far", 0700) == 0);
	if (near)
		test_write("table", near);
	if (far)
		test_write("far/table", far);
	setenv("IN_TASKS", "table", 1);
}

static void await_in_manifest(const char *job, const char *part)
{
	WAIT_FOR(strstr(test_read(xformat("%s/job.json", job), NULL) ?: "", part));
}

TEST(a_file_read_on_a_node_without_a_folder_is_an_input_of_the_job)
{
	struct prog *first, *second;

	give_tables("1", "1");
	flag_raise("far/read");
	first = found();
	second = start_in(FAR, from_afar(""));
	await_in_manifest(JOB, "/table\"");
	CHECK_FINISH(first, second);
	CHECK_PRINTS(start("--job " JOB), SUM);
	test_write("table", "2");
	CHECK_REFUSED(start("--job " JOB), EX_DATAERR, "another table (content changed)");
	test_remove("table");
	CHECK_REFUSED(start("--job " JOB), EX_DATAERR, "another table (it is missing)");
}

TEST(a_joiners_folder_has_the_inputs_of_the_others)
{
	struct prog *first, *second;

	give_tables("1", "1");
	first = found();
	second = start_in(FAR, from_afar("--job own.job"));
	await_nodes(JOB, 2, 1);
	flag_raise("read");
	await_in_manifest("far/own.job", "/far/table\"");
	CHECK_FINISH(first, second);
	test_write("far/table", "2");
	CHECK_HAS(CHECK_EXIT(start_in(FAR, "--job own.job"), EX_DATAERR)->err, "another table");
}

TEST(what_an_annex_read_after_the_first_nodes_death_is_checked_and_kept)
{
	struct prog *first, *second;

	give_tables("1", NULL);
	first = found();
	second = start(JOIN);
	await_nodes(JOB, 2, 2);
	kill_everything(first);
	flag_raise("read");
	await_in_manifest(strtok(matches(JOB "/nodes/*"), "\n"), "/table\"");
	kill_everything(second);
	flag_lower("read");
	flag_lower(SLOW);
	test_write("table", "2");
	CHECK_REFUSED(start("--job " JOB), EX_DATAERR, "another table");
	test_write("table", "1");
	CHECK_PRINTS(start("--job " JOB), SUM);
	CHECK(!test_exists(JOB "/nodes"));
	test_write("table", "2");
	CHECK_REFUSED(start("--job " JOB), EX_DATAERR, "another table");
}

TEST(a_joiner_with_another_copy_stops_by_itself)
{
	struct prog *first, *second;

	give_tables("1", "2");
	first = found_in("IN_MAIN=table", FOUND);
	CHECK_HAS(CHECK_EXIT(start_in(FAR "IN_MAIN=table", from_afar("")), EX_DATAERR)->err,
		  DIFFERS);
	CHECK_HAS(CHECK_EXIT(start_in(FAR, from_afar("")), EX_DATAERR)->err, DIFFERS);
	second = start_in(FAR "IN_MAIN=table IN_TASKS=other", from_afar("--output table"));
	await_nodes(JOB, 2, 1);
	/* A new input has the manifest written again, which must still have the table. */
	flag_raise("far/read");
	await_in_manifest(JOB, "/other\"");
	CHECK_FINISH(first, second);
	CHECK_PRINTS(start_in("IN_MAIN=table", "--job " JOB), SUM);
}

TEST(the_first_nodes_exemptions_hold_for_all)
{
	struct prog *first, *second;

	give_tables("1", "2");
	flag_raise("read");
	flag_raise("far/read");
	first = found_in("", FOUND " --output table");
	second = start_in(FAR, from_afar("--job own.job"));
	await_results("far/own.job");
	CHECK_FINISH(first, second);
	CHECK_LACKS(test_read("far/own.job/job.json", NULL), "/table\"");
}

static void check_late_clash(const char *far)
{
	struct prog *first, *second;

	give_tables("1", far);
	first = found();
	second = start_in(FAR, from_afar("--job own.job"));
	await_nodes(JOB, 2, 1);
	flag_raise("read");
	await_in_manifest("far/own.job", "/far/table\"");
	flag_raise("far/read");
	CHECK_HAS(CHECK_EXIT(second, EX_DATAERR)->err, DIFFERS);
	CHECK_FINISH(first);
	CHECK_PRINTS(start("--job " JOB), SUM);
}

TEST(a_task_that_reads_another_copy_stops_its_node)
{
	check_late_clash("2");
}

TEST(a_task_that_misses_the_file_stops_its_node)
{
	check_late_clash(NULL);
}

TEST(a_file_of_one_node_only_lets_the_job_resume_and_is_compared_there)
{
	struct prog *first, *second;

	give_tables(NULL, "1");
	flag_raise("far/read");
	first = found();
	second = start_in(FAR, from_afar(""));
	await_in_manifest(JOB, "/table\"");
	KILL_ALL(first, second);
	test_write("far/table", "2");
	/* The second node's replica names the file by its own path, which must lead nowhere here.
	 */
	CHECK(!rename("far", "away"));
	first = found();
	CHECK(!rename("away", "far"));
	CHECK_HAS(prog_peek(first)->err, "table is on another node only");
	CHECK_HAS(CHECK_EXIT(start_in(FAR, from_afar("")), EX_DATAERR)->err, DIFFERS);
	CHECK_FINISH(first);
}

TEST(a_file_that_an_argument_names_is_compared_unless_it_may_be_output)
{
	struct prog *first, *second;

	give_tables("1", "2");
	SHELL("touch -d yesterday table far/table");
	flag_raise(SLOW);
	first = start_with("", FOUND, "\"$READER\" table");
	await_nodes(JOB, 1, 1);
	second = start_with(FAR, from_afar(""), "\"$READER\" table");
	CHECK_HAS(CHECK_EXIT(second, EX_DATAERR)->err, DIFFERS);
	test_write("table", "written meanwhile");
	second = start_with("", JOIN, "\"$READER\" table");
	await_nodes(JOB, 2, 2);
	CHECK_FINISH(first, second);
}
