// SPDX-License-Identifier: MIT
/* Nodes are killed at known places in a chain of tasks, and the marks tell what ran again. */
#include "chain.h"

static void kill_links(struct nodes *all, const char *links)
{
	struct prog *victims[LINKS] = { 0 };

	for (size_t i = 0; links[i]; i++)
		victims[i] = all->at[links[i] - 'A'];
	nodes_killv(victims);
	settle();
}

/* A dead node's finished work is with the next younger node, and is lost if that dies with it. */
static void check(const char *victims, const char *order, const char *kept)
{
	struct nodes all = { .argv = CHAIN, .options = INHERIT };

	chain_start(&all);
	kill_links(&all, victims);
	chain_finish(&all, order);
	for (int link = 'A'; link < 'A' + LINKS; link++)
		CHECK_EQ(marks(xformat("%c", link)), strchr(victims, link) ? 2 : 1);
	for (; *kept; kept++)
		CHECK_EQ(marks(xformat("%c", *kept)), 1);
	CHECK_EQ(nodes_stats(&all).fences, 0);
}

TEST(the_first_node)
{
	check("A", TWINS_FIRST, "abcde");
}

TEST(the_first_node_and_orphans_end_first)
{
	check("A", ORPHANS_FIRST, "abcde");
}

TEST(the_youngest_node)
{
	check("E", TWINS_FIRST, "abcde");
}

TEST(two_at_once)
{
	check("BD", ORPHANS_FIRST, "abcde");
}

TEST(parent_and_grandparent)
{
	check("BC", TWINS_FIRST, "acde");
}

TEST(parent_and_grandparent_and_orphans_end_first)
{
	check("BC", ORPHANS_FIRST, "acde");
}

TEST(the_broker_and_its_successor)
{
	check("AB", TWINS_FIRST, "bcde");
}

TEST(all_but_the_first)
{
	check("BCDE", TWINS_FIRST, "ae");
}

TEST(all_but_the_youngest)
{
	check("ABCD", ORPHANS_FIRST, "de");
}

TEST(each_broker_in_turn)
{
	struct nodes all = { .argv = CHAIN, .options = INHERIT };

	chain_start(&all);
	kill_links(&all, "A");
	kill_links(&all, "B");
	kill_links(&all, "C");
	chain_finish(&all, TWINS_FIRST);
	CHECK_STR(runs(BIG " " SMALL), "A:2 B:2 C:2 D:1 E:1 a:1 b:1 c:1 d:1 e:1");
	CHECK_EQ(node_stats(all.at[4]).lost, 3);
}

TEST(the_twins_node_during_recovery)
{
	struct nodes all = { .argv = CHAIN, .options = INHERIT };

	chain_start(&all);
	kill_links(&all, "C");
	flag_raise("B");
	await_runs("C at C", 2);
	CHECK(node_of(&all, marker("C")) == all.at[1]);
	kill_links(&all, "B");
	chain_finish(&all, "ACDE");
	CHECK_STR(runs(BIG " " SMALL), "A:1 B:2 C:3 D:1 E:1 a:1 b:1 c:1 d:1 e:1");
}

TEST(the_grandparents_node_after_it_has_an_orphans_result)
{
	struct nodes all = { .argv = CHAIN, .options = INHERIT };

	chain_start(&all);
	kill_links(&all, "D");
	finish("E", "E");
	settle();
	kill_links(&all, "C");
	chain_finish(&all, "ABCD");
	CHECK_STR(runs(BIG " c d e"), "A:1 B:1 C:2 D:2 E:1 c:1 d:1 e:1");
}

TEST(the_first_node_where_nothing_is_shared)
{
	struct nodes all = { .argv = CHAIN, .options = INHERIT, .folders = NO_FOLDERS };

	chain_start(&all);
	kill_links(&all, "A");
	nodes_add(&all, 1);
	chain_finish(&all, TWINS_FIRST);
	CHECK_STR(runs(BIG " " SMALL), "A:2 B:1 C:1 D:1 E:1 a:1 b:1 c:1 d:1 e:1");
}

TEST(only_a_worker)
{
	struct nodes all = { .argv = CHAIN, .options = INHERIT };

	chain_start(&all);
	CHECK(!kill(marker("C"), SIGKILL) && !kill(marker("A"), SIGKILL));
	await_runs("C at C", 2);
	await_runs("A at A", 2);
	chain_finish(&all, TWINS_FIRST);
	CHECK_STR(runs(BIG " " SMALL), "A:2 B:1 C:2 D:1 E:1 a:1 b:1 c:1 d:1 e:1");
	CHECK_EQ(nodes_stats(&all).lost, 0);
}

static void kill_all(struct nodes *all)
{
	chain_start(all);
	await_commit();
	nodes_killv(all->at);
}

TEST(all_nodes_and_then_fewer_resume)
{
	struct nodes all = { .argv = CHAIN };

	kill_all(&all);
	nodes_add(&all, 2);
	chain_finish(&all, TWINS_FIRST);
	CHECK_STR(runs(SMALL), "a:1 b:1 c:1 d:1 e:1");
}

TEST(all_nodes_and_then_no_cluster_resumes)
{
	struct nodes all = { .argv = CHAIN };

	kill_all(&all);
	chain_open(TWINS_FIRST);
	CHECK_PRINTS(filch_startv(1, NAMED, all.argv, NULL), CHAIN_RESULT);
	CHECK_STR(runs(SMALL), "a:1 b:1 c:1 d:1 e:1");
}

TEST(all_nodes_and_then_two_of_their_own_folders_resume)
{
	struct nodes all = { .argv = CHAIN, .folders = OWN_FOLDERS };

	kill_all(&all);
	all.folders = NO_FOLDERS;
	all.options = ARGV("--job", "3.job");
	nodes_add(&all, 1);
	await_runs("A at A", 2);
	all.options = ARGV("--job", "4.job");
	nodes_add(&all, 1);
	await_runs("B at B", 2);
	settle();
	chain_finish(&all, TWINS_FIRST);
	CHECK_STR(runs("d e"), "d:1 e:1");
}
