// SPDX-License-Identifier: MIT
/* --serial runs every task in the program's own process, where the usual tools see it. */
#include "harness/jobs.h"

#define OUTPUT "three 233\nt\nsecond 144\ns\none 89\no\nzero 55\nz\nlongest 2\n"
#define run_serial(...) prog_run(built("bin/filch"), "run", "--serial", "--", __VA_ARGS__)

static void need(const char *tool)
{
	if (prog_run("sh", "-c", xformat("command -v %s", tool))->status)
		SKIP("%s is not installed", tool);
}

TEST(one_process_gives_the_same_output)
{
	struct prog *prog = CHECK_PRINTS(run_serial(test_prog("buggy")), OUTPUT);

	CHECK_EQ(test_count(test_read(MARKS, NULL), xformat(">%d\n", prog->pid)), marks(NULL));
	CHECK_EQ(marks("item"), 4);
	CHECK_PRINTS(start_unnamed(3, test_prog("buggy")), OUTPUT);
}

TEST(a_crash_is_the_programs_own)
{
	flag_raise("crash");
	CHECK_EXIT(run_serial(test_prog("buggy")), 128 + SIGABRT);
	CHECK_EQ(marks("item 2 got second and 40"), 1);
}

TEST(a_failure_is_named)
{
	const char *err;

	flag_raise("fail");
	err = CHECK_EXIT(run_serial(test_prog("buggy")), EX_SOFTWARE)->err;
	CHECK_HAS(err, "item(i=2");
	CHECK_HAS(err, "second is too long");
}

TEST(gdb_shows_the_stack_from_the_task_to_main)
{
	struct prog *prog;

	need("gdb");
	flag_raise("crash");
	prog = run_serial("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex",
			  "run", "-ex", "bt", test_prog("buggy"));
	if (strstr(prog->err, "ptrace"))
		SKIP("gdb may not trace here");
	CHECK_HAS(prog->out, "SIGABRT");
	CHECK_HAS(strstr(prog->out, "SIGABRT"), "item");
	CHECK_HAS(strstr(prog->out, "SIGABRT"), " main () at ");
}

static struct prog *under_valgrind(void)
{
	need("valgrind");
	return run_serial("valgrind", "-q", "--error-exitcode=9", test_prog("buggy"));
}

TEST(valgrind_has_no_complaint_about_the_runtime)
{
	CHECK_STR(CHECK_PRINTS(under_valgrind(), OUTPUT)->err, "");
}

TEST(valgrind_finds_a_tasks_bug)
{
	flag_raise("overrun");
	CHECK_HAS(CHECK_EXIT(under_valgrind(), 9)->err, "Invalid write of size 1");
}

TEST(the_address_sanitizer_finds_a_tasks_bug_and_no_other)
{
	const char *lib = built("lib");
	struct prog *prog;

	test_write("empty.c", "int main(void) { return 0; }\n");
	if (prog_run("sh", "-c", "cc -fsanitize=address empty.c && ./a.out")->status)
		SKIP("the address sanitizer does not work here");
	CHECK_EXIT(prog_start("cc", "-g", "-fsanitize=address", "-D_GNU_SOURCE", "-I",
			      in_source("lib/include"), "-I", in_source("tests"),
			      in_source("tests/debugging/progs/buggy.c"), "-L", lib, "-lfilch",
			      xformat("-Wl,-rpath,%s", lib)),
		   0);
	CHECK_STR(CHECK_PRINTS(run_serial("./a.out"), OUTPUT)->err, "");
	flag_raise("overrun");
	prog = run_serial("./a.out");
	CHECK_NE(prog->status, 0);
	CHECK_HAS(prog->err, "heap-buffer-overflow");
	CHECK_HAS(prog->err, "buggy.c:");
}
