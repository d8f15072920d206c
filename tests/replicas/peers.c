// SPDX-License-Identifier: MIT
/* Nodes with folders of their own, which hold each other's replicas. */
#include "job/folder.h"
#include "watch.h"

#define GUESTS_OF_SECOND "1.job/" JOB_GUESTS

static struct nodes no_nodes(void)
{
	static const char *argv[2];

	argv[0] = test_prog("leaves");
	flag_raise(SLOW);
	return (struct nodes){ .argv = argv, .folders = OWN_FOLDERS };
}

static const char *store_of(size_t node)
{
	return xformat("store%zu", node);
}

/* The job folders are all on one disk, and so count as one. These stores do not. */
static void add_with_store(struct nodes *all)
{
	all->options =
		ARGV("--reliability", "0.9999", "--store", folder_store(store_of(all->count)));
	nodes_add(all, 1);
	all->options = NULL;
}

static bool lodges_at(const struct nodes *all, size_t guest, size_t host)
{
	struct replica_view store =
		stores_in(node_folder(all, guest), node_address(all->at[host])).store;

	return store.whole && !store.lost;
}

/* The results in the first node's own folder. */
static struct leaf_runs first_has(void)
{
	struct site guests = { .path = GUESTS_OF_SECOND };
	int dir = open("0.job", O_RDONLY | O_DIRECTORY);

	being_read = (struct holdings){ 0 };
	CHECK_EQ(store_load(dir, "0.job", site_identify(&guests).key, note_leaf), 0);
	close(dir);
	return being_read.leaves;
}

TEST(a_replica_moves_on_when_its_peer_is_lost)
{
	struct nodes all = no_nodes();
	struct leaf_runs saved;
	size_t host, other;

	while (all.count < 3)
		add_with_store(&all);
	AWAIT(lodges_at(&all, 0, host = 1) || lodges_at(&all, 0, host = 2));
	other = 3 - host;
	CHECK_GE(await_replicas("0.job", 2).reliability * 1e6 + 1, 999900);
	saved = await_saved(store_of(0), 20);
	AWAIT(holds_all(store_of(host), &saved));

	node_kill(all.at[host]);
	AWAIT(lodges_at(&all, 0, other));
	AWAIT(holds_all(store_of(other), &saved));
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&all, leaves_output());
	CHECK_EQ(holdings_of(store_of(other)).written, 0);
	CHECK_LE(said(all.at[0], SAID_SHORT), 1);
}

TEST(a_peers_replica_is_enough_to_resume)
{
	struct nodes all = no_nodes();
	struct leaf_runs saved;

	nodes_add(&all, 2);
	AWAIT(lodges_at(&all, 0, 1));
	saved = await_saved(GUESTS_OF_SECOND, 30);
	nodes_kill(all.at[0], all.at[1]);
	test_remove("0.job");
	flag_lower(SLOW);
	CHECK_PRINTS(prog_start(built("bin/filch"), "run", "-w", "2", "--job", "1.job", "--",
				test_prog("leaves")),
		     leaves_output());
	CHECK_EQ(leaves_redone(&saved), 0);
	CHECK_EQ(holdings_of(GUESTS_OF_SECOND).areas, 0);
}

TEST(a_node_that_stops_leaves_its_replica_current)
{
	struct nodes all = no_nodes();
	struct leaf_runs saved;

	nodes_add(&all, 2);
	AWAIT(lodges_at(&all, 0, 1) && first_has().ends >= 20);
	saved = first_has();
	CHECK(!kill(all.at[0]->pid, SIGTERM));
	CHECK_EXIT(all.at[0], EX_TEMPFAIL);
	AWAIT(!holdings_of(GUESTS_OF_SECOND).written);
	check_tidy(GUESTS_OF_SECOND, 1);
	CHECK(holds_all(GUESTS_OF_SECOND, &saved));
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&all, leaves_output());
}

TEST(a_lone_node_falls_short_until_another_comes)
{
	struct nodes all = no_nodes();

	add_with_store(&all);
	AWAIT(nodes_said(&all, SAID_SHORT));
	add_with_store(&all);
	AWAIT(lodges_at(&all, 0, 1));
	flag_lower(SLOW);
	CHECK_NODES_PRINT(&all, leaves_output());
	CHECK_EQ(said(all.at[0], SAID_SHORT), 1);
	CHECK_EQ(said(all.at[0], SAID_REACHED), 1);
}
