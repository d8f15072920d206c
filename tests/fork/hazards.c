// SPDX-License-Identifier: MIT
/* What a forked worker shares with main or lacks of it is made right, or refused with the cause. */
#include "harness/jobs.h"

TEST(each_worker_has_its_own_file_offsets)
{
	FILE *table = fopen("table", "w");

	for (int i = 0; i < 20000; i++)
		fprintf(table, "%07d\n", i);
	fclose(table);
	CHECK_PRINTS(start_unnamed(4, test_prog("files"), "read"),
		     "0 misread\nmain reads on: 1 1\n");
}

static void check_log(const char *mode)
{
	char *log;

	CHECK_EXIT(start_unnamed(4, test_prog("files"), mode), 0);
	log = test_read("log", NULL);
	CHECK_EQ(test_count(log, "header\n"), 1);
	CHECK(strstr(log, "header\n") == log);
	for (int i = 0; i < 20; i++)
		CHECK_HAS(log, xformat("task %d\n", i));
	CHECK_STR(strstr(log, "footer\n"), "footer\n");
}

TEST(a_stream_for_writing_gets_each_buffer_once)
{
	check_log("write");
}

TEST(a_stream_for_appending_gets_each_buffer_once)
{
	check_log("append");
}

static void check_all_differ(const char *text)
{
	for (const char *at = text; (at = strchr(at, '<')); at++)
		CHECK_EQ(test_count(text, strndup(at, strcspn(at, ">") + 1)), 1);
}

static void check_dice(const char *generator)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_job(4, test_prog("dice"), generator);
	await_marks(8);
	CHECK(kill(job_await(4).master, SIGKILL) == 0);
	await_marks(8);
	CHECK(kill(prog->pid, SIGTERM) == 0);
	CHECK_EXIT(prog, EX_TEMPFAIL);
	flag_lower(SLOW);
	prog = CHECK_EXIT(start_job(4, test_prog("dice"), generator), 0);
	CHECK_GE(stats_of(prog).reused, 1);
	/* No process drew what another had. */
	check_all_differ(test_read(MARKS, NULL));
	/* No saved draw answered two spawns. */
	check_all_differ(prog->out);
	CHECK_EQ(test_count(prog->out, "\n"), 600);
}

TEST(no_worker_repeats_anothers_rand)
{
	check_dice("rand");
}

TEST(no_worker_repeats_anothers_random)
{
	check_dice("random");
}

TEST(no_worker_repeats_anothers_drand48)
{
	check_dice("drand48");
}

TEST_LIMIT(openblas_works_with_a_thread_a_worker, 20)
{
	unsetenv("OPENBLAS_NUM_THREADS");
	unsetenv("OMP_NUM_THREADS");
	CHECK_PRINTS(start_unnamed((int)sysconf(_SC_NPROCESSORS_ONLN), test_prog("blas")),
		     "4\n385\n9\n");
	CHECK_EQ(marks("threads 1"), marks(NULL));
}

static void check_works_or_is_refused(struct prog *prog, const char *output, const char *cause)
{
	if (!prog_wait(prog)->status) {
		CHECK_PRINTS(prog, output);
		return;
	}
	CHECK_EXIT(prog, EX_SOFTWARE);
	CHECK_HAS(prog->err, cause);
}

#define TRIANGLES "5050\n1540\n55\n"

static struct prog *start_gomp(const char *where)
{
	setenv("OMP_NUM_THREADS", "3", 1);
	return start_unnamed(2, test_prog("gomp"), where);
}

TEST_LIMIT(openmp_in_main, 20)
{
	CHECK_PRINTS(start_gomp("main"), TRIANGLES);
}

TEST_LIMIT(openmp_in_tasks, 20)
{
	CHECK_PRINTS(start_gomp("tasks"), TRIANGLES);
}

TEST_LIMIT(openmp_in_main_and_then_in_tasks, 20)
{
	check_works_or_is_refused(start_gomp("both"), TRIANGLES, "OpenMP");
}

TEST_LIMIT(a_thread_in_main_does_no_harm, 20)
{
	CHECK_PRINTS(start_unnamed(2, test_prog("lock"), "unneeded"), "1\n");
}

TEST_LIMIT(a_lock_held_by_a_thread_of_main_hangs_nothing, 20)
{
	check_works_or_is_refused(start_unnamed(2, test_prog("lock"), "needed"), "1\n", "thread");
}
