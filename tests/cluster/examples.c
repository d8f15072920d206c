// SPDX-License-Identifier: MIT
/* The worked examples of splice recovery and of recovery by work stealing, a node for a worker. */
#include "play.h"

/* The root keeps the broker apart from C, the node of B2's parent P. */
#define SPLICE PLAY("R +P ?R =P", "P +B2 ?P =B2", "B2 ?go +D4 +A2 ?B2 =D4 =A2", "D4 ?D4", "A2 ?A2")
/* No freeze in these tests is a death. */
#define PATIENT ARGV("--orphans", "inherit", "--lease", "1m")

enum {
	NODE_C = 1,
	NODE_B,
	NODE_D
};

static void start_splice(struct nodes *all)
{
	flag_raise("go");
	place(all, "R at R");
	place(all, "P at P");
	place(all, "B2 at B2");
	place(all, "D4 at D4");
	place(all, "A2 at A2");
	settle();
}

static void kill_b(struct nodes *all)
{
	node_kill(all->at[NODE_B]);
	WAIT_FOR(nodes_said(all, SAID_LOST));
}

static void finish_splice(struct nodes *all)
{
	flag_raise("B2");
	flag_raise("A2");
	finish("P", "P");
	flag_raise("R");
	CHECK_NODES_PRINT(all, "R(P(B2(D4 A2)))\n");
	CHECK_STR(runs("R P B2 D4 A2"), "R:1 P:1 B2:2 D4:1 A2:1");
	CHECK_EQ(node_stats(all->at[NODE_C]).twins, 1);
}

/* C makes the twin as soon as it hears of the death, so it must not run until the result is out. */
TEST(splice_with_the_result_before_the_twin)
{
	struct nodes all = { .argv = SPLICE, .options = PATIENT };

	start_splice(&all);
	node_freeze(all.at[NODE_C]);
	kill_b(&all);
	finish("D4", "D4");
	settle();
	CHECK_EQ(marks("B2"), 1);
	node_thaw(all.at[NODE_C]);
	finish_splice(&all);
}

TEST(splice_with_the_result_sent_to_b_as_it_dies)
{
	struct nodes all = { .argv = SPLICE, .options = PATIENT };

	start_splice(&all);
	node_freeze(all.at[NODE_B]);
	finish("D4", "D4");
	settle();
	kill_b(&all);
	finish_splice(&all);
}

/* The twin is on a new node and has not spawned yet, so only C can pass the result on. */
TEST(splice_with_the_result_after_the_twin)
{
	struct nodes all = { .argv = SPLICE, .options = PATIENT };
	struct prog *newcomer;

	start_splice(&all);
	flag_lower("go");
	kill_b(&all);
	settle();
	newcomer = nodes_add(&all, 1);
	await_runs("B2 at go", 2);
	CHECK(node_of(&all, marker("B2")) == newcomer);
	finish("D4", "D4");
	settle();
	flag_raise("go");
	finish_splice(&all);
	CHECK_GE(node_stats(all.at[NODE_C]).relayed, 1);
}

TEST(splice_with_the_twin_waiting_for_the_orphan)
{
	struct nodes all = { .argv = SPLICE, .options = PATIENT };

	start_splice(&all);
	kill_b(&all);
	flag_raise("P");
	await_runs("B2 at B2", 2);
	CHECK(node_of(&all, marker("B2")) == all.at[NODE_C]);
	flag_raise("B2");
	settle();
	CHECK_EQ(marks("B2 ends"), 0);
	finish("D4", "D4");
	finish_splice(&all);
	CHECK_EQ(node_stats(all.at[NODE_D]).inherited, 1);
}

#define STEALING \
	PLAY("R +1 ?go +3 ?R =1 =3", "1 +11 ?1 =11", "3 +13 ?3 =13", "13 -17 ?13", "17 ?17")

/* Worker 2 dies, having finished 11 but not 3. Worker 3 runs 13, and has finished 17. */
static void kill_worker_2(struct nodes *all)
{
	pid_t orphan;

	place(all, "R at go");
	place(all, "1 at 1");
	place(all, "11 ends");
	flag_raise("go");
	CHECK(node_of(all, marker("3 at 3")) == all->at[2]);
	place(all, "17 at 17");
	settle();
	flag_raise("17");
	orphan = marker("13 at 13");
	settle();
	node_kill(all->at[2]);
	WAIT_FOR(!pid_alive(orphan));
	await_runs("3 at 3", 2);
	CHECK(node_of(all, marker("3")) == all->at[3]);
}

static void finish_stealing(struct nodes *all)
{
	flag_raise("13");
	flag_raise("3");
	flag_raise("1");
	flag_raise("R");
	CHECK_NODES_PRINT(all, "R(1(11) 3(13(17)))\n");
	CHECK_EQ(marks("13 ends"), 1);
}

TEST(salvage_stops_the_orphan_and_keeps_its_finished_part)
{
	struct nodes all = { .argv = STEALING, .options = SALVAGE };
	struct prog *replacement;

	kill_worker_2(&all);
	replacement = nodes_add(&all, 1);
	await_runs("13 at 13", 2);
	CHECK(node_of(&all, marker("13")) == replacement);
	finish_stealing(&all);
	CHECK_STR(runs("R 1 11 3 13 17"), "R:1 1:1 11:1 3:2 13:2 17:1");
	CHECK_EQ(node_stats(all.at[3]).salvaged, 1);
}

/* Worker 1 is neither heir nor lender to the node that ran 17. */
TEST(a_salvaged_result_is_in_every_nodes_table)
{
	struct nodes all = { .argv = STEALING, .options = SALVAGE };

	kill_worker_2(&all);
	settle();
	nodes_kill(all.at[0], all.at[3]);
	finish_stealing(&all);
	CHECK_STR(runs("13 17"), "13:2 17:1");
}
