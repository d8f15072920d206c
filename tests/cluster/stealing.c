// SPDX-License-Identifier: MIT
/* Where tasks go, and what happens when the blob that one needs is out of reach. */
#include "busy.h"

TEST(a_task_goes_abroad_only_when_the_own_workers_are_busy)
{
	struct nodes all = { .argv = PLAY("R ?a +a ?b +b ?c +c ?d +d ?hog +hog ?far +far ?end",
					  "hog ?end"),
			     .workers = 2 };
	static const char *const near[] = { "a", "b", "c", "d", "hog" };

	nodes_add(&all, 3);
	for (size_t i = 0; i < ARRAY_SIZE(near); i++) {
		/* Until the free worker has gone to sleep. */
		settle();
		flag_raise(near[i]);
		CHECK(node_of(&all, marker(near[i])) == all.at[0]);
	}
	flag_raise("far");
	CHECK(node_of(&all, marker("far")) != all.at[0]);
	flag_raise("end");
	CHECK_NODES_PRINT(&all, "R\n");
	CHECK_EQ(nodes_stats(&all).lent, 1);
}

/* It has stolen half of the tree before the others' leaves get 150 times as quick as its own. */
TEST(the_others_take_back_a_slow_nodes_share)
{
	struct nodes all = { .argv = HALVES };
	unsigned int before;
	pid_t laggard;

	busy_add(&all, 1);
	setenv(LEAVES_LAGGARD, "1", 1);
	busy_add(&all, 1);
	unsetenv(LEAVES_LAGGARD);
	busy_add(&all, 1);
	laggard = node_pid(all.at[1], "filch-worker");
	before = marks_by(laggard);
	busy_finish(&all);
	CHECK_LE((marks_by(laggard) - before) / 2, LEAVES / 8);
	CHECK_EQ(leaf_runs().starts, LEAVES);
	check_undisturbed(&all);
}

#define READER PLAY("R +M ?R =M", "M # +U ?M =U", "U ?U %")

static void check_argument(const char *const options[], void (*lose)(struct prog *node))
{
	struct nodes all = { .argv = READER, .options = options };
	struct prog *maker;

	place(&all, "R at R");
	maker = place(&all, "M at M");
	place(&all, "U at U");
	lose(maker);
	flag_raise("U");
	flag_raise("M");
	finish("M", "R");
	if (!maker->ended)
		node_kill(maker);
	CHECK_NODES_PRINT(&all, "R(M(U))\n");
	CHECK_EQ(marks("M"), 2);
}

TEST(an_argument_whose_only_holder_is_dead_is_made_again)
{
	check_argument(INHERIT, node_kill);
}

TEST(an_argument_whose_only_holder_is_silent_is_made_again)
{
	check_argument(INHERIT, node_freeze);
}

/* The result is at the parent's port, and the request for its blob gets no answer. */
TEST(a_result_whose_only_holder_is_silent_is_made_again)
{
	struct nodes all = { .argv = PLAY("R +M ?R =M %", "M # ?M"),
			     .options = ARGV("--lease", "2s") };

	place(&all, "R at R");
	place(&all, "M at M");
	node_freeze(all.at[0]);
	finish("M", "M");
	settle();
	node_freeze(all.at[1]);
	node_thaw(all.at[0]);
	finish("R", "R");
	node_kill(all.at[1]);
	CHECK_NODES_PRINT(&all, "R(M)\n");
	CHECK_EQ(marks("M"), 2);
}
