// SPDX-License-Identifier: MIT
/* Child processes, NUL bytes, pthread_exit() and look-alike crashes in tasks. */
#include "harness/jobs.h"

static struct prog *start_unruly(const char *mode)
{
	return start_unnamed(2, test_prog("unruly"), mode);
}

TEST(unflushed_text_and_a_commands_output_appear_once_each)
{
	struct prog *prog = start_unruly("shell");

	WAIT_FOR(strstr(prog_peek(prog)->out, "starting\n"));
	flag_raise("shown");
	CHECK_PRINTS(prog, "starting\nfrom the child process\ndone\n");
}

TEST(a_forked_child_prints_beside_its_parent)
{
	struct prog *prog = CHECK_EXIT(start_unruly("fork"), 0);

	CHECK_HAS(prog->out, "child line\n");
	CHECK_HAS(prog->out, "PARENT ONE\n");
	CHECK_EQ(prog->out_size, strlen("child line\nPARENT ONE\n"));
	CHECK_EQ(stats_of(prog).failures, 0);
}

TEST(output_that_starts_with_a_nul_outlives_a_kill)
{
	static const char text[] = "\0mid\nleaf\n";
	struct prog *prog = CHECK_EXIT(start_unruly("nul"), 0);

	CHECK_EQ(prog->out_size, sizeof(text) - 1);
	CHECK(!memcmp(prog->out, text, sizeof(text) - 1));
	CHECK_EQ(stats_of(prog).failures, 1);
}

TEST(pthread_exit_is_a_crash)
{
	CHECK_HAS(CHECK_EXIT(start_unruly("quit"), EX_SOFTWARE)->err,
		  "task quitter() crashed 3 times: it called pthread_exit()");
	CHECK_EQ(marks("quitter"), 3);
}

TEST(look_alikes_that_crash_once_each_are_forgiven)
{
	CHECK_GE(stats_of(CHECK_PRINTS(start_unruly("alike"), "done\n")).failures, 3);
}
