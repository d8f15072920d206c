// SPDX-License-Identifier: MIT
/* Which files a job's results depend on. */
#include "job/content.h"
#include "job/steps.h"

/* @command depends on the file @name, by its content alone. */
static void check_depends(const char *command, const char *name)
{
	const char *cause = xformat("another %s (", name);

	SHELL("rm -rf " JOB "; mkdir -p sub");
	test_write(name, "1\n");
	SHELL(command);
	SHELL(xformat("f=%s; cp $f was; mv was $f", name));
	CHECK_RESUMES(script(command));
	SHELL(xformat("f=%s; cp -p $f was; echo 2 >$f; touch -r was $f", name));
	CHECK_REFUSED(script(command), 65, xformat("%scontent changed)", cause));
	test_write(name, "10\n");
	CHECK_REFUSED(script(command), 65, xformat("%ssize changed)", cause));
	unlink(name);
	CHECK_REFUSED(script(command), 65, xformat("%sit is missing)", cause));
	test_write(name, "1\n");
	CHECK_RESUMES(script(command));
}

TEST(a_named_input)
{
	check_depends("run --input in -- \"$STEPPER\" run", "in");
	CHECK_REFUSED(script("touch new; run --input new -- \"$STEPPER\" run"), 65,
		      "without the input new");
}

TEST(a_named_folder)
{
	const char *command = "run --input sub -- \"$STEPPER\" run write:sub/out";

	check_depends(command, "sub/in");
	SHELL("mkdir sub/deep; touch sub/deep/new");
	CHECK_REFUSED(script(command), 65, "sub/deep/new");
}

TEST(a_named_folder_may_hold_the_job)
{
	const char *command = "mkdir -p sub; FILCH_JOB=sub/job FILCH_INPUT=sub \"$STEPPER\" run";

	SHELL(command);
	CHECK_RESUMES(script(command));
}

TEST(a_file_that_an_argument_names)
{
	check_depends("run -- \"$STEPPER\" run in", "in");
	check_depends("run -- \"$STEPPER\" run --table=in", "in");
}

TEST(an_argument_that_named_nothing_at_first)
{
	CHECK_EXIT(steps("run", "later"), 0);
	test_write("later", "1");
	CHECK_RESUMES(steps("run", "later"));
}

TEST(a_file_read_before_the_run)
{
	check_depends("run -- \"$STEPPER\" fopen:in run", "in");
	check_depends("run -- \"$STEPPER\" open:in run", "in");
	check_depends("run -- \"$STEPPER\" openat:in run", "sub/in");
	check_depends("run -- \"$STEPPER\" freopen:in run", "in");
	check_depends("run -- \"$STEPPER\" chdir:sub fopen:in chdir:.. run", "sub/in");
}

TEST(a_file_read_between_runs_or_after_them)
{
	check_depends("run -- \"$STEPPER\" run fopen:in run", "in");
	check_depends("run -- \"$STEPPER\" run fopen:in", "in");
}

TEST(a_file_read_in_a_task)
{
	check_depends("run -- \"$STEPPER\" @fopen:in", "in");
}

TEST(a_file_read_by_a_constructor_in_cxx)
{
	check_depends(xformat("run -- '%s' </dev/null", test_prog("streams")), "early");
}

TEST(a_fortified_program_with_the_static_library)
{
	check_depends(xformat("run -- '%s' open:in run", test_prog("steps-static")), "in");
	check_depends(xformat("run -- '%s' </dev/null", test_prog("streams-static")), "early");
}

TEST(a_file_that_was_looked_for)
{
	CHECK_EXIT(steps("@fopen:optional"), 0);
	CHECK_RESUMES(steps("@fopen:optional"));
	test_write("optional", "1");
	CHECK_REFUSED(steps("@fopen:optional"), 65, "without optional");
}

TEST(another_file_read_for_the_same_arguments)
{
	SHELL("echo 1 >a; echo 2 >b; STEPS='fopen:a run' run -- \"$STEPPER\"");
	CHECK_REFUSED(script("STEPS='fopen:b run' run -- \"$STEPPER\""), 65, "without the input b");
}

TEST(the_kernels_files_do_not_count)
{
	CHECK_EXIT(steps("peek:/proc/self/stat", "peek:/dev/urandom", "@peek:/proc/uptime"), 0);
	CHECK_RESUMES(steps("peek:/proc/self/stat", "peek:/dev/urandom", "@peek:/proc/uptime"));
	CHECK_LACKS(test_read(JOB "/job.json", NULL), "\"path\"");
}

TEST(the_same_name_in_another_folder)
{
	const char *command = "\"$FILCH\" run --job ../" JOB " -- \"$STEPPER\" @fopen:in";

	SHELL("mkdir a b; echo 1 >a/in; echo 2 >b/in; touch -r a/in b/in");
	CHECK_STR(SHELL(xformat("cd a; %s", command))->out, "1\n");
	CHECK_REFUSED(script(xformat("cd b; %s", command)), 65, "another in ");
	test_write("b/in", "1\n");
	CHECK_STR(SHELL(xformat("cd b; %s", command))->out, "1\n");
	CHECK(!test_exists("b/" MARKS));
}

TEST(a_project_that_moved_or_was_copied)
{
	const char *command =
		"run --input named -- \"$STEPPER\" fopen:in @openat:in write:out peek:out";

	SHELL(xformat("mkdir -p a/sub; cd a; echo 1 | tee named in sub/in; %s", command));
	SHELL(xformat("mv a b; cd b; %s", command));
	SHELL(xformat("cp -r b c; cd c; %s", command));
	CHECK_EQ(test_count(test_read("c/" MARKS, NULL), "<task>"), 1);
	SHELL("cp -r b d; echo 2 >d/sub/in");
	CHECK_HAS(CHECK_EXIT(script(xformat("cd d; %s", command)), 65)->err, "another sub/in");
}

TEST(a_copy_does_not_need_the_original)
{
	const char *command = "run --input in -- \"$STEPPER\" run";

	SHELL(xformat("mkdir a; cd a; echo 1 >in; %s", command));
	SHELL(xformat("cp -r a b; echo 2 >a/in; cd b; %s", command));
	SHELL(xformat("rm -r a; cd b; %s", command));
}

TEST(a_file_above_the_folder_that_main_left)
{
	const char *command = "FILCH_JOB=../../" JOB " \"$STEPPER\" chdir:.. @fopen:in";

	SHELL("mkdir -p a/bin b/bin; echo 1 >a/in; echo 2 >b/in");
	SHELL(xformat("cd a/bin; %s", command));
	CHECK_REFUSED(script(xformat("cd b/bin; %s", command)), 65, "b/in (content changed)");
}

TEST(what_the_program_writes_first_is_exempt)
{
	static const char *const commands[] = {
		"write:out peek:out run out",
		"run write:out out",
		"@append:out out",
		"@write:out @peek:link",
		"@write:link peek:out",
		"run replace:out peek:out out",
		"run fopen:new write:new",
		"run out >>out",
	};

	SHELL("ln -s out link");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *command = xformat("run -- \"$STEPPER\" %s", commands[i]);

		SHELL(xformat("rm -rf " JOB "; echo old >out; %s; echo more >>out", command));
		CHECK_RESUMES(script(command));
		CHECK_RESUMES(script(command));
	}
}

TEST(a_file_read_and_then_written_is_an_input)
{
	test_write("state", "start");
	CHECK_EXIT(steps("@fopen:state", "write:state"), 0);
	CHECK_REFUSED(steps("@fopen:state", "write:state"), 65, "another state");
}

TEST(output_exempts_a_file_at_the_start_or_later)
{
	SHELL("mkdir sub; echo 1 | tee a sub/b; run --output ./a -- \"$STEPPER\" a fopen:a @fopen:sub/b");
	SHELL("echo 2 | tee a sub/b");
	CHECK_REFUSED(script("run --output a -- \"$STEPPER\" a fopen:a @fopen:sub/b"), 65, "sub/b");
	CHECK_RESUMES(script("run --output a --output sub -- \"$STEPPER\" a fopen:a @fopen:sub/b"));
}

TEST(a_file_that_changes_between_two_reads)
{
	const char *command = "run -- \"$STEPPER\" fopen:in @wait:go @fopen:in";
	struct prog *prog;

	test_write("in", "1\n");
	prog = script(command);
	marker("go");
	test_write("in", "22\n");
	flag_raise("go");
	CHECK_HAS(CHECK_EXIT(prog, 0)->err, "will not be able to resume: in changed");
	CHECK_REFUSED(script(command), 65, "in changed while the job ran");
	test_write("in", "1\n");
	CHECK_REFUSED(script(command), 65, "in changed while the job ran");
}

TEST(standard_input_from_a_file)
{
	static const char *const reads[] = { "stdin:stdio run",	    "stdin:read run",
					     "stdin:rewind run",    "stdin:close run",
					     "run stdin:stdio run", "fopen:/dev/stdin run",
					     "@stdin:read",	    "@stdin:stdio" };

	SHELL("echo 1 >a; echo 1 >same; echo 2 >b");
	for (size_t i = 0; i < ARRAY_SIZE(reads); i++) {
		const char *command = xformat("run -- \"$STEPPER\" %s", reads[i]);

		SHELL(xformat("rm -rf " JOB "; %s <a", command));
		CHECK_RESUMES(script(xformat("%s <same", command)));
		CHECK_REFUSED(script(xformat("%s <b", command)), 65, "another standard input");
		CHECK_REFUSED(script(xformat("%s </dev/null", command)), 65, "standard input");
		CHECK_REFUSED(script(xformat("echo 2 | %s", command)), 65, "standard input");
	}
}

TEST(standard_input_that_is_not_read)
{
	SHELL("echo 1 >a; echo 2 >b; run -- \"$STEPPER\" run <a");
	CHECK_RESUMES(script("run -- \"$STEPPER\" run <b"));
	CHECK_STR(SHELL("echo 1 | run --fresh -- \"$STEPPER\" run")->err, "");
	CHECK_RESUMES(script("echo 2 | run -- \"$STEPPER\" run"));
}

TEST(a_pipe_that_was_read_rules_a_resume_out)
{
	const char *const commands[] = {
		"echo 1 | run -- \"$STEPPER\" stdin:stdio run",
		"echo 1 | run -- \"$STEPPER\" stdin:close run",
		"run -- \"$STEPPER\" fopen:/dev/fd/9 run 9< <(echo 1)",
		"echo 1 >fifo & run -- \"$STEPPER\" fopen:fifo run",
		xformat("echo 1 | run -- '%s'", test_prog("streams")),
	};

	CHECK(!mkfifo("fifo", 0600));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct prog *prog = SHELL(xformat("rm -rf " JOB "; %s", commands[i]));

		CHECK_STR(prog->out, "1\n");
		CHECK_EQ(test_count(prog->err, "will not be able to resume"), 1);
		CHECK_REFUSED(script(commands[i]), 65, "is a pipe");
	}
	SHELL(xformat("export FILCH_OUTPUT=/dev/stdin; %s", commands[ARRAY_SIZE(commands) - 1]));
}

TEST(a_huge_file_goes_by_its_size_and_time)
{
	SHELL(xformat("truncate -s %zu in", CONTENT_DIGEST_MAX + 1));
	CHECK_EXIT(steps("run", "in"), 0);
	SHELL("cp -p in copy; mv copy in");
	CHECK_RESUMES(steps("run", "in"));
	SHELL("touch -d yesterday in");
	CHECK_REFUSED(steps("run", "in"), 65, "modification time");
}

TEST(a_change_far_into_a_file)
{
	SHELL("truncate -s 1000001 in");
	CHECK_EXIT(steps("run", "in"), 0);
	SHELL("truncate -s 1000000 in; echo >>in");
	CHECK_REFUSED(steps("run", "in"), 65, "content changed");
}

TEST(an_old_file_is_not_trusted_for_its_size_and_time)
{
	struct content was, now;

	test_write("in", "1");
	WAIT_FOR(content_at("in", NULL).settled);
	was = content_at("in", NULL);
	SHELL("cp -p in was; printf 2 >in; touch -r was in");
	now = content_at("in", &was);
	CHECK_STR(content_change(&was, &now), "content changed");
}

static void check_many(const char *step, unsigned int count)
{
	SHELL(xformat("mkdir many; cd many; seq 0 %u | xargs touch", count - 1));
	CHECK_EXIT(steps(step, "run"), 0);
	CHECK_EQ(test_count(test_read(JOB "/job.json", NULL), "/many/"), count);
	CHECK_RESUMES(steps(step, "run"));
	test_write("many/777", "1");
	CHECK_REFUSED(steps(step, "run"), 65, "many/777");
}

TEST(files_read_by_several_threads)
{
	check_many("many:threads", 2000);
}

TEST_LIMIT(a_task_reads_a_hundred_thousand_files, 180)
{
	check_many("@many:", 100000);
}
