// SPDX-License-Identifier: MIT
/* Whose a job folder is, and who holds it. */
#include <sys/file.h>

#include "job/steps.h"

TEST(a_folder_and_its_parents_are_private)
{
	struct stat st;

	SHELL("umask 0; FILCH_JOB=a/b/job \"$STEPPER\" run");
	CHECK(!stat("a/b/job", &st) && (st.st_mode & 0777) == 0700);
	CHECK(!stat("a", &st) && (st.st_mode & 0777) == 0700);
}

TEST(a_finished_job_runs_nothing_again_unless_fresh)
{
	CHECK_EXIT(steps("run"), 0);
	CHECK_RESUMES(steps("run"));
	SHELL("run --fresh -- \"$STEPPER\" run");
	CHECK_EQ(marks("task"), 2);
}

TEST(other_arguments_are_refused)
{
	CHECK_EXIT(steps("run", "a b"), 0);
	CHECK_REFUSED(steps("run", "a", "b"), 65, "other arguments (run 'a b', now run a b)");
	CHECK_REFUSED(steps("run", "a b", ""), 65, "other arguments");
	CHECK_RESUMES(steps("run", "a b"));
	SHELL("run --fresh -- \"$STEPPER\" run c");
	CHECK_RESUMES(steps("run", "c"));
}

TEST(arguments_and_names_need_not_be_text)
{
	test_write("\xff\n", "1");
	CHECK_EXIT(steps("fopen:\xff\n", "run", "\xfe"), 0);
	CHECK_RESUMES(steps("fopen:\xff\n", "run", "\xfe"));
	CHECK_REFUSED(steps("fopen:\xff\n", "run", "\xfd"), 65, "$'\\375'");
	test_write("\xff\n", "2");
	CHECK_REFUSED(steps("fopen:\xff\n", "run", "\xfe"), 65, "$'\\377\\012'");
}

TEST(the_build_is_its_bytes_and_not_its_name)
{
	setenv("LD_LIBRARY_PATH", built("lib"), 1);
	CHECK_EXIT(steps("run"), 0);
	SHELL("cp \"$STEPPER\" copy");
	CHECK_RESUMES(start_job(1, "./copy", "run"));
	SHELL("echo >>copy");
	CHECK_REFUSED(start_job(1, "./copy", "run"), 65, "another build (executable changed)");
}

TEST(the_users_libraries_are_part_of_the_build)
{
	const char *preloaded = "export ASAN_OPTIONS=verify_asan_link_order=0;"
				"run -- env LD_PRELOAD=./libmine.so \"$STEPPER\" run";

	SHELL("echo 'int mine = 1;' | cc -shared -xc - -o libmine.so");
	SHELL(preloaded);
	CHECK_RESUMES(script(preloaded));
	CHECK_REFUSED(steps("run"), 65, "libmine.so is not loaded");
	SHELL("echo 'int mine = 2;' | cc -shared -xc - -o libmine.so");
	CHECK_REFUSED(script(preloaded), 65, "another build (libmine.so changed)");
}

TEST(a_second_run_is_refused_even_with_fresh)
{
	struct prog *first = steps("@wait:go");

	marker("go");
	CHECK_HAS(CHECK_EXIT(steps("@wait:go"), 65)->err, xformat("(pid %d)", first->pid));
	CHECK_HAS(CHECK_EXIT(script("run --fresh -- \"$STEPPER\" run"), 65)->err, "in use");
	flag_raise("go");
	CHECK_EXIT(first, 0);
	CHECK_RESUMES(steps("@wait:go"));
}

TEST(a_run_straight_after_killing_the_driver_gets_the_folder)
{
	for (unsigned int round = 1; round <= 5; round++) {
		struct prog *prog = steps("@wait:go");

		WAIT_FOR(marks("go") == round || prog_ended(prog));
		CHECK(!prog_ended(prog));
		kill(prog->pid, SIGKILL);
	}
	flag_raise("go");
	CHECK_EXIT(steps("@wait:go"), 0);
}

TEST(a_run_waits_for_the_last_agent)
{
	struct prog *prog;
	int dir;

	CHECK_EXIT(steps("run"), 0);
	dir = open(JOB, O_RDONLY | O_CLOEXEC);
	CHECK(!flock(dir, LOCK_EX));
	prog = script("STEPS=@ run -- \"$STEPPER\" run");
	usleep(500 * 1000);
	CHECK(!prog_ended(prog) && marks("task") == 1);
	close(dir);
	CHECK_EXIT(prog, 0);
	CHECK_EQ(marks("task"), 2);
}

TEST(the_users_children_do_not_hold_the_folder)
{
	pid_t child;

	CHECK_EXIT(steps("run", "fork:child"), 0);
	child = marker("child");
	CHECK_RESUMES(steps("run", "fork:child"));
	CHECK(pid_alive(child));
}

TEST(a_program_started_by_a_job_has_no_job)
{
	SHELL("FILCH_JOB=" JOB " FILCH_FRESH=1 \"$STEPPER\" 'system:$STEPPER run run' run");
	CHECK_EQ(marks("task"), 3);
	SHELL("FILCH_JOB=" JOB " \"$STEPPER\" 'system:$STEPPER run run' run");
	CHECK_EQ(marks("task"), 5);
}

TEST(main_may_change_folder_and_close_descriptors)
{
	SHELL("mkdir sub; echo 1 >in;"
	      "FILCH_JOB=" JOB " FILCH_INPUT=in \"$STEPPER\" close:255 chdir:sub run");
	CHECK(test_exists(JOB "/job.json") && !test_exists("sub/" JOB));
	test_write("in", "2\n");
	CHECK_REFUSED(steps("close:255", "chdir:sub", "run"), 65, "another in ");
}

TEST(someone_elses_files_are_left_alone)
{
	static const char *const others[] = { "echo text >thesis.tex", "mkdir photos",
					      "echo '{\"mine\": 1}' >job.json",
					      "echo up >status.json", "ln -s ../x job.json" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		SHELL(xformat("rm -rf " JOB "; mkdir " JOB "; cd " JOB "; %s", others[i]));
		CHECK_REFUSED(steps("run"), 65, "holds other files");
		CHECK_REFUSED(script("run --fresh -- \"$STEPPER\" run"), 65, "holds other files");
	}
	SHELL("rm -r " JOB "; echo text >" JOB);
	CHECK_REFUSED(script("run --fresh -- \"$STEPPER\" run"), 65, "is a file");
	CHECK_EQ(marks("task"), 0);
}

TEST(a_file_put_into_a_job_stops_fresh)
{
	CHECK_EXIT(steps("run"), 0);
	test_write(JOB "/notes", "keep");
	CHECK_REFUSED(script("run --fresh -- \"$STEPPER\" run"), 65, "such as notes");
}

TEST(a_damaged_manifest_is_refused_until_fresh)
{
	static const struct {
		const char *damage, *cause;
		int status;
	} cases[] = {
		{ "rm job.json", "missing", 74 },
		{ ": >job.json", "empty", 74 },
		{ "truncate -s -9 job.json", "damaged", 74 },
		{ "sed -i s/executable/executablE/ job.json", "damaged", 74 },
		{ "sed -i '1s/: 1,/: 2,/' job.json", "another version", 65 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SHELL(xformat("run --fresh -- \"$STEPPER\" run && cd " JOB " && %s",
			      cases[i].damage));
		CHECK_REFUSED(steps("run"), cases[i].status, cases[i].cause);
	}
}

TEST(a_manifest_that_never_reached_the_disk_is_a_new_job)
{
	SHELL("mkdir " JOB "; cd " JOB
	      "; touch job.json; echo '{' >job.json.new; touch filch.lock");
	CHECK_EXIT(steps("run"), 0);
	CHECK_RESUMES(steps("run"));
}

TEST(an_unusable_folder_is_a_storage_error)
{
	test_write("file", "");
	CHECK_HAS(CHECK_EXIT(script("FILCH_JOB=file/job \"$STEPPER\" run"), 74)->err, "file/job");
	CHECK_HAS(
		CHECK_EXIT(
			script("set -o pipefail; (ulimit -f 0; run -- \"$STEPPER\" run) 2>&1 | cat"),
			74)
			->out,
		"File too large");
}

TEST(a_job_runs_without_a_registry)
{
	test_write("file", "");
	CHECK_STR(SHELL("XDG_STATE_HOME=$PWD/file run -- \"$STEPPER\" run")->err, "");
	CHECK_STR(SHELL("unset XDG_STATE_HOME HOME; run -- \"$STEPPER\" run")->err, "");
}
