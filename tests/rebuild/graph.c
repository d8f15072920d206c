// SPDX-License-Identifier: MIT
/* --redo finds all that may have used a task, however the program was compiled and linked. */
#include "rebuild/rebuild.h"

#define ALL "spawner bystander crosser sweep nested indirect"
#define SOURCES "\"$PARTS/graph.c\" \"$PARTS/far.c\""
#define COLLECTED "-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections"

/* A lambda belongs to its task. Any task may have called a C function. */
static void check_graph(bool is_cxx)
{
	CHECK_RUNS("", ALL);
	CHECK_RUNS("--redo leaf", "spawner sweep nested");
	CHECK_RUNS("--redo farther", "crosser");
	CHECK_RUNS("--redo sweep", "sweep nested");
	CHECK_RUNS("--redo spawner --redo bystander", "spawner bystander");
	CHECK_RUNS("--redo hidden", is_cxx ? "indirect" : ALL);
	CHECK_RUNS("", "");
}

#define TEST_BUILD(name, command)                          \
	TEST(name)                                         \
	{                                                  \
		build("%s " SOURCES, command);             \
		check_graph(strstr(command, "++ -x c++")); \
	}

TEST_BUILD(gcc_without_optimisation, "gcc -O0")
TEST_BUILD(gcc_with_lto, "gcc -flto " COLLECTED)
TEST_BUILD(gcc_with_asan, "gcc -O1 -fsanitize=address")
TEST_BUILD(clang_with_unused_sections_collected, "clang " COLLECTED)
TEST_BUILD(gxx_with_lto, "g++ -x c++ -flto " COLLECTED)
TEST_BUILD(clangxx_with_unused_sections_collected, "clang++ -x c++ " COLLECTED)

/* Unlike GNU ld, lld keeps no section just because its bounds are used. */
TEST(clang_with_lld_and_lto)
{
	if (prog_run("sh", "-c", "command -v ld.lld")->status)
		SKIP("lld is not installed");
	build("clang -fuse-ld=lld -flto " COLLECTED " -Wl,-z,start-stop-gc " SOURCES);
	check_graph(false);
}

TEST(across_a_shared_object)
{
	compile("gcc -O2 -shared -fPIC \"$PARTS/far.c\" -o libfar.so");
	build("gcc -O2 \"$PARTS/graph.c\" ./libfar.so");
	check_graph(false);
	compile("gcc -O1 -shared -fPIC \"$PARTS/far.c\" -o libfar.so");
	CHECK_REFUSED(start(""), 65, "libfar.so changed");
	CHECK_RUNS("--accept-build --redo farther", "crosser");
}

TEST(an_unknown_name_gets_the_known_ones)
{
	build("gcc " SOURCES);
	CHECK_EXIT(start("--redo lief"), 64);
	CHECK(!test_exists(JOB));
	CHECK_RUNS("--redo leaf", ALL);
	build("gcc -O1 " SOURCES);
	CHECK_REFUSED(start("--accept-build --redo leaf --redo lief"), 64,
		      "--redo lief: the program has no such task; it has bystander, crosser, far, "
		      "farther, hidden, indirect, leaf, middle, nested, spawner, sweep\n");
}

TEST(more_tasks_than_a_set_has_bits)
{
	const char *tasks = "#include <filch.h>\n#include \"harness/marks.h\"\n";

	for (int i = 0; i < 140; i++)
		tasks = xformat("%sFILCH_TASK(void, t%d) { mark(\"t%d\"); }\n", tasks, i, i);
	test_write("many.c", xformat("%sint main(void) { filch_run(t0); filch_run(t6); "
				     "filch_run(t70); filch_run(t139); }",
				     tasks));
	build("gcc many.c");
	CHECK_RUNS("", "t0 t6 t70 t139");
	CHECK_RUNS("--redo t0", "t0");
	CHECK_RUNS("--redo t70 --redo t139", "t70 t139");
}

TEST(the_notes_add_no_instruction)
{
	static const char listing[] =
		"objdump -d --no-show-raw-insn --no-addresses program | "
		"awk -v RS= '/^<filch__(careful|quick)_/' | awk '{ print $1 }'";
	const char *noted;

	build("gcc -O2 " SOURCES);
	noted = SHELL(listing)->out;
	CHECK_HAS(noted, "filch__careful_middle");
	build("gcc -O2 -DFILCH_CALLS_H '-DFILCH__CALLS(callee, call)=call' " SOURCES);
	CHECK_STR(SHELL(listing)->out, noted);
}
