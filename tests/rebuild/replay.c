// SPDX-License-Identifier: MIT
/* filch replay runs the task that crashed, and nothing else. */
#include "rebuild/rebuild.h"

#define ABORTED (128 + SIGABRT)
#define build_crash(flags) build("gcc -g %s \"$PARTS/crash.c\"", flags)
#define PRINTF_ADDED "'-DDEBUG=fprintf(stderr, \"n=%d, prepared=%d\\n\", n, prepared)'"

static void crash(const char *flags)
{
	build_crash(flags);
	CHECK_EXIT(start_job(1, "./program", "5", "a b\xff"), 70);
}

/* From another folder than the job's. */
static struct prog *replay(const char *wrapper)
{
	test_remove(MARKS);
	return script(
		xformat("mkdir -p away; cd away; ulimit -c 0; exec \"$FILCH\" replay ../%s %s", JOB,
			wrapper));
}

TEST(only_the_crashed_task_runs_and_the_folder_stays_as_it_was)
{
	const char *before;
	struct prog *prog;

	crash("");
	before = snapshot(JOB);
	setenv("FILCH_FRESH", "1", 1);
	prog = CHECK_EXIT(replay(""), ABORTED);
	CHECK_STR(ran(), "item2");
	CHECK_EQ(marker("item2"), prog->pid);
	CHECK_STR(snapshot(JOB), before);
}

TEST(a_build_with_a_printf_is_taken_for_the_replay_alone)
{
	const char *before;

	crash("");
	before = snapshot(JOB);
	build_crash(PRINTF_ADDED);
	CHECK_HAS(CHECK_EXIT(replay(""), ABORTED)->err, "n=2, prepared=40\n");
	CHECK_STR(ran(), "item2");
	CHECK_STR(snapshot(JOB), before);
	CHECK_EXIT(start_job(1, "./program", "5", "a b\xff"), 65);
}

TEST(debug_information_may_come_after_the_crash)
{
	struct prog *prog;

	crash("-g0");
	build_crash(PRINTF_ADDED);
	prog = CHECK_EXIT(replay(""), ABORTED);
	CHECK_HAS(prog->err, "assuming that the types of prepare are unchanged");
	CHECK_HAS(prog->err, "n=2, prepared=40\n");
}

TEST(a_changed_layout_is_refused)
{
	crash("");
	build_crash("'-DFIELDS=int spare, base'");
	CHECK_REFUSED(replay(""), 65, "because of prepare: the layout");
}

TEST(a_wrapper_gets_the_program_and_its_arguments)
{
	char *here = getcwd(NULL, 0);

	crash("");
	SHELL("mkdir away; printf '#!/bin/sh\\npwd; printf \"[%%s]\" \"$@\"' >away/show; chmod +x away/show");
	CHECK_PRINTS(replay("-- ./show -x"),
		     xformat("%s\n[-x][%s/program][5][a b\xff]", here, here));
}

TEST(gdb_stops_in_the_task)
{
	if (prog_run("sh", "-c", "gdb -nx -batch -ex run true | grep 'exited normally'")->status)
		SKIP("gdb is missing, or may not trace");
	crash("");
	unsetenv("DEBUGINFOD_URLS");
	CHECK_HAS(CHECK_EXIT(replay("-- gdb -nx -batch -ex run -ex bt --args"), 0)->out,
		  "filch__body_item (");
	CHECK_STR(ran(), "item2");
}

TEST(valgrind_sees_the_task)
{
	if (prog_run("sh", "-c", "valgrind -q true")->status)
		SKIP("valgrind is missing");
	crash("");
	unsetenv("DEBUGINFOD_URLS");
	CHECK_HAS(CHECK_EXIT(replay("-- valgrind"), ABORTED)->err, "filch__body_item");
	CHECK_STR(ran(), "item2");
}

TEST(what_stands_in_the_way_is_named)
{
	crash("");
	CHECK_REFUSED(replay("-- no-such-debugger"), 64, "cannot run no-such-debugger");
	CHECK_REFUSED(replay("gdb"), 64, "-- gdb --args");
	test_remove("program");
	CHECK_REFUSED(replay(""), 64, "/program, the program of");
	test_write(JOB "/job.json", "");
	CHECK_REFUSED(replay(""), 74, "job.json is missing or unusable");
}
