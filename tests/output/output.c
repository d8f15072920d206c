// SPDX-License-Identifier: MIT
/* Standard output appears once, in join order and as the job goes, whatever crashed. */
#include "harness/leaves.h"
#include "harness/trees.h"

#define CONVERSATION "before first spawned c C joined b B joined a A joined last after "

static void check_way(const char *name, const char *way)
{
	const char *prog = test_prog(name);

	CHECK_PRINTS(start_unnamed(1, prog, way), CONVERSATION);
	CHECK_PRINTS(start_unnamed(3, prog, way), CONVERSATION);
	flag_raise("fragile");
	CHECK_EQ(stats_of(CHECK_PRINTS(start_job(3, prog, way), CONVERSATION)).failures, 4);
	CHECK_PRINTS(start_job(3, prog, way), CONVERSATION);
}

TEST(by_printf)
{
	check_way("ways", "printf");
}

TEST(by_printf_and_fflush)
{
	check_way("ways", "fflush");
}

TEST(by_a_file_pointer_that_main_saved)
{
	check_way("ways", "saved");
}

TEST(by_write)
{
	check_way("ways", "write");
}

TEST(by_printf_and_write_in_turn)
{
	check_way("ways", "mixed");
}

TEST(by_system)
{
	check_way("ways", "system");
}

TEST(by_cout)
{
	check_way("cout", "synced");
}

TEST(by_cout_cut_loose_from_stdio)
{
	check_way("cout", "unsynced");
}

TEST(large_output_through_a_crash_and_the_store)
{
	const size_t lines = 3000000, width = 8;
	char *text = xalloc(lines * width + 1);

	for (size_t i = 0; i < lines; i++)
		sprintf(text + i * width, "%07zu\n", i);
	CHECK_PRINTS(start_job(2, test_prog("stream"), "large"), text);
	CHECK(flag_is_up("died"));
	/* If anything ran again, it would raise this again. */
	flag_lower("died");
	CHECK_PRINTS(start_job(2, test_prog("stream"), "large"), text);
	CHECK(!flag_is_up("died"));
}

TEST(text_appears_as_soon_as_all_before_it_has)
{
	struct prog *prog = start_unnamed(2, test_prog("stream"), "watched");

	marker("later");
	WAIT_FOR(prog_peek(prog)->out_size);
	CHECK_STR(prog->out, "sooner\n");
	flag_raise("go");
	WAIT_FOR(!strcmp(prog_peek(prog)->out, "sooner\nlater\n"));
	flag_raise("end");
	CHECK_PRINTS(prog, "sooner\nlater\n");
}

TEST(text_appears_as_the_job_goes_without_a_flush)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start_unnamed(2, test_prog("leaves"));
	WAIT_FOR(strstr(prog_peek(prog)->out, "leaf 3\n"));
	CHECK_LE(leaf_runs().ends, LEAVES / 8);
}

TEST(text_that_comes_out_differently_is_shown_again_with_a_note)
{
	struct prog *prog = prog_start(test_prog("stream"), "fickle");
	pid_t first = marker("fickle");

	WAIT_FOR(prog_peek(prog)->out_size);
	CHECK(kill(first, SIGKILL) == 0);
	WAIT_FOR(marks("fickle") == 2);
	flag_raise("go");
	CHECK_EXIT(prog, 0);
	CHECK_HAS(prog->out, xformat("pid %d\n", marker("fickle")));
	CHECK_HAS(prog->err, "again");
}

TEST(a_reader_that_leaves_ends_the_job)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = prog_start("sh", "-c", "\"$0\" | head -1", test_prog("leaves"));
	CHECK_PRINTS(prog, "leaf 0\n");
	CHECK_LE(leaf_runs().ends, LEAVES / 2);
	WAIT_WITHIN(SEC, !pids_where(PID_GROUP, prog->pid).count);
}

TEST(random_trees_print_what_serial_ones_do)
{
	for (int seed = 100; seed < 120; seed++)
		tree_finish(tree_start(1 + seed % 5, UNNAMED, seed), seed);
}

/* What a run shows before it is killed is the start of the whole, and a resume begins again. */
static void check_kills_and_resumes(int seed)
{
	const char *whole = prog_run(test_prog("tree"), "serial", xformat("%d", seed))->out;

	test_remove(JOB);
	flag_raise(SLOW);
	for (int life = 0; life < 3; life++) {
		struct prog *prog = tree_start(2 + (seed + life) % 5, NAMED, seed);

		for (int kills = 0; kills < 4; kills++) {
			await_marks(5);
			kill(tree_busy_worker(), SIGKILL);
		}
		if (life % 2) {
			CHECK(kill(prog->pid, SIGTERM) == 0);
			CHECK_EXIT(prog, EX_TEMPFAIL);
		} else {
			kill_everything(prog);
		}
		CHECK_STR(prog->out, strndup(whole, prog->out_size));
	}
	tree_finish(tree_start(3, NAMED, seed), seed);
}

TEST(random_trees_under_kills_and_resumes)
{
	for (int seed = 200; seed < 206; seed++)
		check_kills_and_resumes(seed);
}
