// SPDX-License-Identifier: MIT
/* What the header must accept without a warning under each compiler, and what it must refuse. */
#include "harness/jobs.h"

struct compiler {
	const char *command, *language, *standard;
};

static const struct compiler gcc = { "gcc", "c", "-std=gnu11" };
static const struct compiler clang = { "clang", "c", "-std=gnu11" };
static const struct compiler gxx = { "g++", "c++", "-std=gnu++17" };
static const struct compiler clangxx = { "clang++", "c++", "-std=gnu++17" };
static const struct compiler *const compilers[] = { &gcc, &clang, &gxx, &clangxx };

/* Build ./program. @second may be NULL. */
static struct prog *compile(const struct compiler *cc, const char *level, const char *first,
			    const char *second)
{
	return prog_run(cc->command, cc->standard, level, "-Wall", "-Wextra", "-Werror", "-o",
			"program", "-I", in_source("lib/include"), "-I", in_source("tests"), "-L",
			built("lib"), xformat("-Wl,-rpath,%s,--no-as-needed", built("lib")),
			"-lfilch", "-x", cc->language, first, second);
}

static void check_compiler(const struct compiler *cc, const char *level)
{
	CHECK_EXIT(compile(cc, level, in_source("tests/api/progs/shapes.c"), NULL), 0);
	CHECK_EQ(stats_of(CHECK_PRINTS(start_unnamed(2, "./program"), "ok\n")).failures, 0);
	CHECK_EXIT(compile(cc, level, in_source("tests/api/progs/parity.c"),
			   in_source("tests/api/parts/odd.c")),
		   0);
	CHECK_PRINTS(start_unnamed(2, "./program"), "4194304\n2097152000\n2097152\n");
}

/* Only gcc knows where a struct's padding is. Under clang the loss of work is explained. */
static void check_padding(const struct compiler *cc)
{
	bool clears = !strstr(cc->command, "clang");
	struct prog *prog;

	CHECK_EXIT(compile(cc, "-O2", in_source("tests/api/progs/padding.c"), NULL), 0);
	prog = CHECK_PRINTS(start_unnamed(1, "./program"), "111\n");
	CHECK(flag_is_up("died"));
	CHECK_EQ(marks("child"), clears ? 1 : 2);
	CHECK_EQ(test_count(prog->err, "If its arguments have padding"), !clears);
}

#define TEST_COMPILER(cc)                     \
	TEST(cc##_without_optimisation)       \
	{                                     \
		check_compiler(&(cc), "-O0"); \
	}                                     \
	TEST(cc##_with_optimisation)          \
	{                                     \
		check_compiler(&(cc), "-O2"); \
	}                                     \
	TEST(cc##_with_litter_in_padding)     \
	{                                     \
		check_padding(&(cc));         \
	}

TEST_COMPILER(gcc)
TEST_COMPILER(clang)
TEST_COMPILER(gxx)
TEST_COMPILER(clangxx)

TEST(a_programs_own_short_macros_do_not_reach_the_header)
{
	FILE *source = fopen("macros.c", "w");

	fputs("#include <filch.h>\n", source);
	for (int name = 'A'; name <= 'Z'; name++)
		fprintf(source, "#define %c 100\n", name);
	fputs("FILCH_TASK(int, t, (int, a)) { return a - N; }\n"
	      "int main(void) { return filch_run(t, X); }\n",
	      source);
	fclose(source);
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++)
		CHECK_EXIT(compile(compilers[i], "-O0", "macros.c", NULL), 0);
}

static void check_refused(const char *code, const char *reason)
{
	test_write("refused.c", xformat("#include <filch.h>\n%s\nint main(void) {}\n", code));
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++)
		CHECK_HAS(CHECK_EXIT(compile(compilers[i], "-O0", "refused.c", NULL), 1)->err,
			  reason);
}

TEST(a_pointer_argument_is_refused)
{
	check_refused("FILCH_TASK(int, t, (int, a), (const int *, p)) { return a + *p; }",
		      "task t: p must be a plain value");
}

TEST(an_array_argument_is_refused)
{
	check_refused("typedef int row[4]; FILCH_TASK(int, t, (row, p)) { return p[0]; }",
		      "task t: p must be a plain value");
}

TEST(a_pointer_result_is_refused)
{
	check_refused("FILCH_TASK(char *, t) { return 0; }",
		      "task t: the result must be a plain value");
}

TEST(a_value_over_64_kib_is_refused)
{
	check_refused(
		"struct s { char c[65537]; }; FILCH_TASK(int, t, (struct s, s)) { return s.c[0]; }",
		"64 KiB");
}

TEST(a_spawn_outside_a_task_is_refused)
{
	check_refused("FILCH_TASK(int, t) { return 0; } void f(void) { filch_spawn(t); }",
		      "only_in_a_task");
}
