// SPDX-License-Identifier: MIT
/* filch_fopen() in a job that is killed and resumed. */
#include "effects/out.h"

#define WHOLE "first\nsecond\n"
#define writer(workers, mode, path) start_job(workers, test_prog("writer"), mode, path)

TEST(a_task_that_is_killed_writes_its_file_whole_and_once)
{
	struct prog *prog;

	make_out(NULL);
	prog = writer(1, "steps", OUT);
	kill(marker("half"), SIGKILL);
	WAIT_FOR(marks("half") == 2);
	check_out(NULL);
	flag_raise("half");
	marker("closed");
	check_out(WHOLE);
	backdate_out();
	kill(marker("closed"), SIGKILL);
	WAIT_FOR(marks("closed") == 2);
	flag_raise("closed");
	CHECK_EXIT(prog, 0);
	check_out(WHOLE);
	CHECK(out_is_untouched());
}

/* An argument names the old file, which would make it an input. */
static void check_resume_after_close(const char *mode)
{
	struct prog *prog = writer(1, mode, OUT);

	flag_raise("half");
	marker("closed");
	WAIT_FOR(test_count(test_read(JOB "/job.json", NULL), "\"outputs\": [\n"));
	kill_everything(prog);
	check_out(WHOLE);
	backdate_out();
	flag_raise("closed");
	CHECK_EXIT(writer(2, mode, OUT), 0);
	check_out(WHOLE);
	CHECK(out_is_untouched());
}

TEST(a_job_resumes_after_a_task_replaced_a_file)
{
	struct prog *prog;

	make_out("old\n");
	prog = writer(1, "steps", OUT);
	marker("half");
	kill_everything(prog);
	check_out("old\n");
	check_resume_after_close("steps");
}

TEST(a_job_resumes_after_main_replaced_a_file)
{
	make_out("old\n");
	check_resume_after_close("after");
}

TEST(a_file_that_main_writes_and_reads_back_is_no_input)
{
	make_out("old\n");
	CHECK_EXIT(writer(1, "readback", OUT), 0);
	test_write(OUT, "edited\n");
	CHECK_EXIT(writer(1, "readback", OUT), 0);
	check_out("new\n");
}

TEST(old_bytes_that_were_read_before_the_close_are_an_input)
{
	make_out("a");
	CHECK_EXIT(writer(1, "rewrite", OUT), 0);
	check_out("b");
	CHECK_HAS(CHECK_EXIT(writer(1, "rewrite", OUT), EX_DATAERR)->err, OUT);
}

TEST(cheap_iterations_write_their_files)
{
	make_out(NULL);
	CHECK_EXIT(writer(1, "rarely", "out"), 0);
	for (int i = 4321; i < 1000000; i += 100000) {
		CHECK_STR(test_read(xformat("out/%d", i), NULL), xformat("out/%d", i));
		CHECK_EQ(marks(xformat("put%d", i)), 1);
	}
}

TEST(main_can_keep_a_stream_open_across_a_run)
{
	make_out(NULL);
	CHECK_EXIT(writer(2, "across", OUT), 0);
	check_out(WHOLE);
}

TEST(a_task_may_not_use_a_stream_of_main)
{
	make_out(NULL);
	CHECK_HAS(CHECK_EXIT(writer(2, "lend", OUT), EX_SOFTWARE)->err,
		  "it used the stream for out/file that main got from filch_fopen");
	check_out(NULL);
}

TEST(a_task_can_name_standard_output)
{
	CHECK_PRINTS(writer(1, "stdout", "-"), "before\nafter\n");
}
