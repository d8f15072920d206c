// SPDX-License-Identifier: MIT
/* A result is never reused after its task's arguments or result have changed their layout. */
#include "rebuild/rebuild.h"

#define ALL "takes uses plain blob"
#define WITH_STRUCTS "takes uses"
#define build_shapes(command) build("%s \"$PARTS/shapes.c\"", command)

#define INTRICATE                                                                                \
	" '-DINNER=unsigned low : 3, high : 9; short grid[2][3]; union { float f; int i; } pun;" \
	" enum { DOWN = -1, UP = 200 } way; const char *name'"

static void check_change(const char *compiler, const char *was, const char *is)
{
	struct prog *prog;

	build_shapes(xformat("%s -g '-DINNER=%s'", compiler, was));
	CHECK_RUNS("--fresh", ALL);
	build_shapes(xformat("%s -g '-DINNER=%s'", compiler, is));
	prog = CHECK_RUNS("--accept-build", WITH_STRUCTS);
	CHECK_HAS(prog->err, "results of takes");
	CHECK_HAS(prog->err, "results of gives");
	CHECK_EQ(test_count(prog->err, "layout of its arguments or result changed"), 2);
	CHECK_STR(CHECK_RUNS("", "")->err, "");
}

TEST(changes_that_keep_a_structs_size)
{
	check_change("gcc", "int a, b", "int b, a");
	check_change("gcc", "int a, b", "int a; float b");
	check_change("gcc", "int a, b", "int a; unsigned b");
	check_change("gcc", "char a[2][4]", "char a[4][2]");
	check_change("gcc", "int a : 3, b : 5", "int a : 5, b : 3");
	check_change("gcc", "enum { ON, OFF } a", "enum { OFF, ON } a");
}

TEST(under_clang_and_in_cxx)
{
	check_change("clang -O2", "int a, b", "int b, a");
	check_change("g++ -x c++ -O2", "int a, b", "int b, a");
	check_change("clang++ -x c++ -O2", "int a, b", "int b, a");
}

TEST(the_same_types_are_known_however_they_were_compiled)
{
	static const char *const commands[] = {
		"gcc -O2 -g -flto",	"gcc -gdwarf-4 -gz",
		"gcc -g -gsplit-dwarf", "gcc -gdwarf-4 -fdebug-types-section",
		"clang -O2 -g",		"g++ -x c++ -g",
		"clang++ -x c++ -O2 -g"
	};

	build_shapes("gcc -g" INTRICATE);
	CHECK_RUNS("", ALL);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		build_shapes(xformat("%s" INTRICATE, commands[i]));
		CHECK_STR(CHECK_RUNS("--accept-build", "")->err, "");
	}
}

TEST(without_debug_information_only_tasks_with_structs_are_dropped)
{
	build_shapes("gcc");
	CHECK_STR(CHECK_RUNS("", ALL)->err, "");
	CHECK_STR(CHECK_RUNS("--accept-build", "")->err, "");
	build_shapes("gcc -g");
	CHECK_HAS(CHECK_RUNS("--accept-build", WITH_STRUCTS)->err,
		  "the earlier build had no debug information on its structs; build with -g");
	build_shapes("gcc -g1");
	CHECK_HAS(CHECK_RUNS("--accept-build", WITH_STRUCTS)->err,
		  "this build has no debug information on its structs; build with -g");
}

TEST(two_parameters_of_one_type_change_places)
{
	build_shapes("gcc -g");
	CHECK_RUNS("", ALL);
	build_shapes("gcc -g -DFIRST=y -DSECOND=x");
	CHECK_HAS(CHECK_RUNS("--accept-build", "plain")->err, "results of plain");
}

/* Their ids follow the link order. */
TEST(two_tasks_of_one_name_are_not_mixed_up)
{
	static const char twin[] = "#include <filch.h>\n"
				   "FILCH_TASK(int, twin) { return %d; }\n"
				   "int %s(void) { return filch_run(twin); }\n%s";

	test_write("one.c", xformat(twin, 1, "one", ""));
	test_write("two.c", xformat(twin, 2, "two",
				    "int one(void);\n"
				    "int main(void) { return printf(\"%d\", PICK()) < 0; }\n"));
	build("gcc -DPICK=one one.c two.c");
	CHECK_PRINTS(start(""), "1");
	build("gcc -DPICK=two two.c one.c");
	CHECK_HAS(CHECK_PRINTS(start("--accept-build"), "2")->err, "several tasks have that name");
}
