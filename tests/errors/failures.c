// SPDX-License-Identifier: MIT
/* filch_fail(), --keep-going and --task-limit. */
#include "harness/jobs.h"

#define ITEMS 12
#define ANSWER "66\n"

static struct prog *start_batch(int workers, const char *mode)
{
	return start_job(workers, test_prog("batch"), mode);
}

static struct prog *check_fails(int workers, const char *mode)
{
	struct prog *prog = CHECK_EXIT(start_batch(workers, mode), EX_SOFTWARE);

	CHECK_EQ(pids_where(PID_GROUP, prog->pid).count, 0);
	return prog;
}

static unsigned int runs_of(int item)
{
	return marks(xformat("item %d", item));
}

/* What --keep-going says at the end. */
static const char *summary(const struct prog *prog, const char *heading)
{
	CHECK_HAS(prog->err, heading);
	return strstr(prog->err, heading);
}

TEST(a_failed_task_is_named_and_not_retried)
{
	struct prog *prog;

	flag_raise("fail");
	prog = check_fails(1, "batch");
	CHECK_HAS(prog->err, "task item(i=9) failed: row 9 has no price\n");
	CHECK_HAS(prog->err, "in group(from=8)");
	CHECK_STR(prog->out, "");
	CHECK_EQ(runs_of(9), 1);
	CHECK_STR(job_look().state, "failed");

	flag_lower("fail");
	CHECK_PRINTS(start_batch(2, "batch"), ANSWER);
	CHECK_EQ(runs_of(8), 1);
}

TEST(a_tiny_task_in_quick_code_is_named)
{
	CHECK_HAS(check_fails(1, "tiny")->err,
		  "task range(from=700001, count=1) failed: 700001 is unlucky");
}

TEST(failing_in_main)
{
	struct prog *prog = check_fails(2, "main");

	CHECK_HAS(prog->err, "no file named input\n");
	CHECK_STR(prog->out, "so far\n");
}

TEST(main_may_go_on_after_a_failed_run)
{
	flag_raise("fail");
	CHECK_PRINTS(start_unnamed(2, test_prog("batch"), "try"), "status 70\n4\n");
}

TEST(main_may_go_on_after_a_failed_serial_run)
{
	setenv("FILCH_SERIAL", "1", 1);
	flag_raise("fail");
	CHECK_PRINTS(prog_start(test_prog("batch"), "try"), "status 70\n4\n");
}

static void keep_going(int workers)
{
	const char *list;

	setenv("FILCH_KEEP_GOING", "1", 1);
	flag_raise("fail");
	flag_raise("crash");
	list = summary(check_fails(workers, "batch"), "3 tasks failed:");
	CHECK_EQ(test_count(list, "item(i=3) failed: row 3 has no price"), 1);
	CHECK_EQ(test_count(list, "item(i=9) failed: row 9 has no price"), 1);
	CHECK_EQ(test_count(list, "item(i=7) crashed 3 times"), 1);
	CHECK_LACKS(test_read(MARKS, NULL), "summed");
	CHECK_EQ(runs_of(7), 3);
	for (int i = 0; i < ITEMS; i++)
		if (i != 3 && i != 7 && i != 9)
			CHECK_EQ(runs_of(i), 1);

	flag_lower("fail");
	flag_lower("crash");
	test_remove(MARKS);
	CHECK_PRINTS(start_batch(workers, "batch"), ANSWER);
	for (int i = 0; i < ITEMS; i++)
		CHECK_EQ(runs_of(i), i == 3 || i == 7 || i == 9);
}

TEST(keep_going_with_one_worker)
{
	keep_going(1);
}

TEST(keep_going_with_four)
{
	keep_going(4);
}

TEST(keep_going_finds_every_tiny_failure)
{
	const char *list;

	setenv("FILCH_KEEP_GOING", "1", 1);
	list = summary(check_fails(2, "tiny"), "2 tasks failed:");
	CHECK_EQ(test_count(list, "range(from=700001, count=1) failed"), 1);
	CHECK_EQ(test_count(list, "range(from=900001, count=1) failed"), 1);
}

TEST(keep_going_ends_each_of_two_failed_runs)
{
	setenv("FILCH_KEEP_GOING", "1", 1);
	CHECK_PRINTS(start_unnamed(2, test_prog("batch"), "try-twice"), "status 70\nstatus 70\n");
}

TEST(keep_going_says_when_it_runs_out_of_stacks)
{
	const char *warning = "some independent work was not started";

	setenv("FILCH_KEEP_GOING", "1", 1);
	CHECK_HAS(CHECK_EXIT(start_unnamed(1, test_prog("batch"), "crowd"), EX_SOFTWARE)->err,
		  warning);
	CHECK_LACKS(CHECK_EXIT(start_unnamed(1, test_prog("batch"), "tiny"), EX_SOFTWARE)->err,
		    warning);
}

TEST(a_task_over_the_limit_fails)
{
	struct prog *prog;

	setenv("FILCH_TASK_LIMIT", "1s", 1);
	flag_raise("hang");
	prog = check_fails(2, "batch");
	CHECK_HAS(prog->err, "task item(i=5) failed: it ran for longer than --task-limit, 1 s");
	CHECK_GE(prog->took, SEC);
	CHECK_EQ(runs_of(5), 1);
}

TEST(keep_going_past_tasks_over_the_limit)
{
	const char *list;

	setenv("FILCH_TASK_LIMIT", "1s", 1);
	setenv("FILCH_KEEP_GOING", "1", 1);
	flag_raise("hang");
	flag_raise("spin");
	list = summary(check_fails(3, "batch"), "2 tasks failed:");
	CHECK_HAS(list, "item(i=5) failed: it ran for longer");
	CHECK_HAS(list, "item(i=6) failed: it ran for longer");
	CHECK(marks("summed 0") && marks("summed 8") && runs_of(7));
}

TEST(time_in_children_does_not_count_against_the_limit)
{
	setenv("FILCH_TASK_LIMIT", "1s", 1);
	CHECK_PRINTS(start_batch(2, "patient"), "75\n");
}
