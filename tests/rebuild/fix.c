// SPDX-License-Identifier: MIT
/* Fixing a bug in the middle of a job. */
#include "rebuild/rebuild.h"

#define ALL "root sound branch leaf end"
#define build_fix(flags) build("gcc -O1 %s \"$PARTS/fix.c\"", flags)

/* Leave the results of both branches in the store, and none of the root. */
static void stop_before_the_end(const char *options, const char *names)
{
	struct prog *prog;

	flag_raise(SLOW);
	prog = start(options);
	WAIT_FOR(*prog_peek(prog)->out);
	kill(prog->pid, SIGTERM);
	CHECK_EXIT(prog, 75);
	CHECK_STR(ran(), names);
	flag_lower(SLOW);
}

static void start_with_the_bug(void)
{
	build_fix("");
	stop_before_the_end("", ALL);
	build_fix("-DLEAF=2");
}

TEST(another_build_is_refused_until_it_is_accepted)
{
	start_with_the_bug();
	CHECK_REFUSED(start(""), 65, "--accept-build");
	CHECK_REFUSED(start("--redo leaf"), 65, "--accept-build");
	CHECK_STR(CHECK_RUNS("--accept-build", "root end")->out, "101\n");
	CHECK_STR(CHECK_RUNS("", "")->out, "101\n");
	build_fix("");
	CHECK_REFUSED(start(""), 65, "another build");
}

TEST(accepting_a_build_accepts_no_other_arguments)
{
	start_with_the_bug();
	CHECK_REFUSED(script("run --accept-build ./program more"), 65, "other arguments");
}

TEST(redo_drops_a_task_and_its_users_but_no_other)
{
	start_with_the_bug();
	CHECK_STR(CHECK_RUNS("--accept-build --redo leaf", "root branch leaf end")->out, "102\n");
	CHECK_STR(CHECK_RUNS("", "")->out, "102\n");
}

TEST(a_drop_holds_through_a_crash_and_spares_newer_results)
{
	struct prog *prog;

	start_with_the_bug();
	flag_raise("early");
	prog = start("--accept-build --redo leaf");
	marker("root");
	kill_everything(prog);
	flag_lower("early");
	stop_before_the_end("", "root branch leaf end");
	CHECK_STR(CHECK_RUNS("", "root end")->out, "102\n");
}

TEST(a_later_drop_leaves_an_earlier_one_standing)
{
	start_with_the_bug();
	stop_before_the_end("--accept-build --redo leaf", "root branch leaf end");
	CHECK_STR(CHECK_RUNS("--redo sound", "root sound end")->out, "102\n");
}

/* The root's result is the new build's, but rests on a branch that called the old leaf. */
TEST(a_call_that_a_rebuild_removed_still_counts)
{
	start_with_the_bug();
	build_fix("-DBRANCH=7");
	CHECK_STR(CHECK_RUNS("--accept-build", "root end")->out, "101\n");
	CHECK_STR(CHECK_EXIT(start("--redo leaf"), 0)->out, "107\n");
}
