// SPDX-License-Identifier: MIT
/* Loops under each compiler: their forms, and sums that are the same to the bit. */
#include <stdlib.h>
#include <string.h>

#include "harness/jobs.h"

static struct prog *compile(const char *compiler, const char *flags, const char *source)
{
	return prog_run(
		"sh", "-c",
		xformat("%s %s -Wall -Wextra -Wshadow -Werror -o program -I \"$0\" -I \"$1\" "
			"-x %s \"$2\" -L \"$3\" -Wl,-rpath,\"$3\" -lfilch",
			compiler, flags, strchr(compiler, '+') ? "c++" : "c"),
		in_source("lib/include"), in_source("tests"), source, built("lib"));
}

static void check_forms(const char *compiler, const char *flags)
{
	CHECK_EXIT(compile(compiler, flags, in_source("tests/loops/progs/forms.c")), 0);
	for (int workers = 1; workers <= 3; workers += 2) {
		struct prog *prog = start_unnamed(workers, "./program");

		CHECK_PRINTS(prog, "-200000 -100000 0 100000 200000 ok\n");
		CHECK_EQ(stats_of(prog).failures, 0);
	}
}

/* -march=native brings fused multiply-add, where the processor has it. */
static void check_sums(const char *compiler, const char *flags)
{
	const char *careful;

	CHECK_EXIT(compile(compiler, flags, in_source("tests/loops/progs/sums.c")), 0);
	/* Without a budget there is no quick copy. */
	setenv("FILCH_OVERHEAD", "0", 1);
	careful = CHECK_EXIT(start_unnamed(1, "./program", "50021"), 0)->out;
	unsetenv("FILCH_OVERHEAD");
	CHECK_EQ(test_count(careful, "\n"), 40);
	CHECK_LACKS(careful, "nan");
	for (int workers = 1; workers <= 4; workers++)
		CHECK_PRINTS(start_unnamed(workers, "./program", "50021"), careful);
}

#define TEST_COMPILER(name, compiler)                      \
	TEST(name##_takes_every_form)                      \
	{                                                  \
		check_forms(compiler, "-O0");              \
		check_forms(compiler, "-O2");              \
	}                                                  \
	TEST(name##_sums_alike_in_both_copies)             \
	{                                                  \
		check_sums(compiler, "-O2");               \
		check_sums(compiler, "-O3 -march=native"); \
	}

TEST_COMPILER(gcc, "gcc")
TEST_COMPILER(clang, "clang")
TEST_COMPILER(gxx, "g++")

TEST(gcc_takes_every_form_where_it_could_fuse)
{
	check_forms("gcc", "-O2 -march=native");
}

static void check_refused(const char *code, const char *reason)
{
	test_write("refused.c", xformat("#include <filch.h>\n%s\nint main(void) {}\n", code));
	CHECK_HAS(CHECK_EXIT(compile("gcc", "", "refused.c"), 1)->err, reason);
}

TEST(a_pointer_is_refused)
{
	check_refused("FILCH_FOR(l, i, (int *, p)) { p[i] = 0; }", "l: p must be a plain value");
}

TEST(a_seventh_parameter_is_refused)
{
	check_refused("FILCH_FOR(l, i, (int, a), (int, b), (int, c), (int, d), (int, e), (int, f), "
		      "(int, g)) {}",
		      "loop l: a loop has at most 6 parameters");
}
