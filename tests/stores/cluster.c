// SPDX-License-Identifier: MIT
/* Clusters that are killed whole, and resumed from the disks that are left. */
#include "job/folder.h"
#include "scene.h"

static struct nodes no_nodes(enum folders folders)
{
	static const char *argv[2];

	argv[0] = test_prog("leaves");
	flag_raise(SLOW);
	return (struct nodes){ .argv = argv, .folders = folders };
}

#define add_with(all, ...) add_node(all, ARGV(__VA_ARGS__))

static struct prog *add_node(struct nodes *all, const char *const options[])
{
	struct prog *node;

	all->options = options;
	node = nodes_add(all, 1);
	all->options = NULL;
	return node;
}

/* Kill both nodes when @site has some results, and give those. */
static struct leaf_runs kill_both(struct nodes *all, const char *site)
{
	struct leaf_runs saved = await_saved(site, 30), runs;

	nodes_kill(all->at[0], all->at[1]);
	runs = leaf_runs();
	memcpy(saved.started, runs.started, sizeof(saved.started));
	return saved;
}

static void finish_reusing(struct nodes *all, const struct leaf_runs *saved)
{
	flag_lower(SLOW);
	CHECK_NODES_PRINT(all, leaves_output());
	CHECK_EQ(leaves_redone(saved), 0);
}

TEST(local_folders_outlive_the_first_nodes_disk)
{
	struct nodes all = no_nodes(OWN_FOLDERS), again = all;
	struct leaf_runs saved;

	nodes_add(&all, 2);
	saved = kill_both(&all, "1.job/" JOB_GUESTS);
	shell("rm -r 0.job; mv 1.job 0.job");
	CHECK_HAS(filch("check", "0.job")->out, "0.job/" JOB_GUESTS);
	nodes_add(&again, 2);
	finish_reusing(&again, &saved);
}

TEST(guests_count_in_the_size_and_go_with_the_job)
{
	struct nodes all = no_nodes(OWN_FOLDERS);
	double with;

	nodes_add(&all, 2);
	kill_both(&all, "1.job/" JOB_GUESTS);
	shell("cp -a 1.job bare.job; rm -r bare.job/" JOB_GUESTS "; cp -a 1.job fresh.job");
	with = stats_figure(filch("status", "--json", "1.job")->out, "\"bytes\":");
	CHECK(with > stats_figure(filch("status", "--json", "bare.job")->out, "\"bytes\":"));
	CHECK_EXIT(filch("clean", "1.job"), 0);
	CHECK(!test_exists("1.job"));
	flag_lower(SLOW);
	CHECK_EXIT(filch("run", "--fresh", "--job", "fresh.job", "--", test_prog("leaves")), 0);
	CHECK(!test_exists("fresh.job/" JOB_GUESTS));
}

TEST(a_node_without_a_folder_has_a_replica_on_its_peer)
{
	struct nodes all = no_nodes(OWN_FOLDERS), again = all;
	struct leaf_runs saved;

	nodes_add(&all, 1);
	all.folders = NO_FOLDERS;
	nodes_add(&all, 1);
	saved = kill_both(&all, "0.job/" JOB_GUESTS);
	nodes_add(&again, 1);
	finish_reusing(&again, &saved);
}

TEST(the_store_of_a_node_without_a_folder_is_enough)
{
	struct nodes all = no_nodes(NO_FOLDERS), again = all;
	struct leaf_runs saved;

	add_with(&all, STORE("a"));
	add_with(&all, STORE("b"));
	saved = await_saved("a", 30);
	AWAIT(holds_all("b", &saved));
	kill_both(&all, "b");
	test_remove("a");
	add_with(&again, STORE("b"));
	nodes_add(&again, 1);
	CHECK_LACKS(test_read(again.at[0]->err_path, NULL), "store a");
	finish_reusing(&again, &saved);
}

/* The first node cannot see the store, as if it were on the other's own disk. */
TEST(a_joiner_takes_over_what_its_own_store_has)
{
	struct nodes all = no_nodes(OWN_FOLDERS), again = all;
	struct leaf_runs saved;

	add_with(&all, STORE("a"));
	add_with(&all, STORE("b"));
	saved = kill_both(&all, "b");
	shell("rm -r a/*");
	nodes_add(&again, 2);
	AWAIT(holdings_of("b").areas == holdings_of("b").written && holds_all("b", &saved));
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&again, leaves_output());
}

TEST(a_joiner_leaves_the_live_areas_of_a_shared_store)
{
	struct nodes all = no_nodes(ONE_FOLDER), again = all;
	struct leaf_runs saved;
	char *first;

	add_with(&all, STORE("a"));
	await_saved("a", 10);
	first = shell("echo -n a/*.area")->out;
	add_with(&all, STORE("a"));
	AWAIT(holdings_of("a").whole == 2);
	CHECK(test_exists(first));
	saved = kill_both(&all, "a");
	CHECK_EXIT(filch("check", JOB), 0);
	test_remove(JOB);
	add_with(&again, STORE("a"));
	add_with(&again, STORE("a"));
	finish_reusing(&again, &saved);
	CHECK(!test_exists(first));
}

TEST(the_store_of_an_annex_is_found)
{
	struct nodes all = no_nodes(ONE_FOLDER);
	struct leaf_runs saved;

	nodes_add(&all, 1);
	add_with(&all, STORE("b"));
	saved = kill_both(&all, "b");
	CHECK_REUSES(&saved, AS_IT_WAS);
}

TEST(the_stores_of_a_first_node_that_died_are_not_forgotten)
{
	struct nodes all = no_nodes(ONE_FOLDER);

	add_with(&all, STORE("a"));
	nodes_add(&all, 1);
	await_saved("a", 10);
	node_kill(all.at[0]);
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&all, leaves_output());
	CHECK(!test_exists(JOB "/" JOB_NODES));
	CHECK_EXIT(filch("clean", JOB), 0);
	CHECK(is_blank("a"));
}

TEST(fresh_reaches_the_store_of_a_node_that_joins_later)
{
	struct nodes all = no_nodes(ONE_FOLDER), again = all;

	add_with(&all, STORE("a"));
	add_with(&all, STORE("b"));
	kill_both(&all, "b");
	CHECK(!rename("b", "away"));
	add_with(&again, STORE("a"), "--fresh");
	CHECK(!rename("away", "b"));
	add_with(&again, STORE("b"));
	AWAIT(site_identify(&(struct site){ .path = "a" }).key ==
	      site_identify(&(struct site){ .path = "b" }).key);
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&again, leaves_output());
}
