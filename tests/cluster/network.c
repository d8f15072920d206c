// SPDX-License-Identifier: MIT
/* Partitions, delay and loss, with each node on a host of its own. */
#include "busy.h"
#include "harness/wires.h"

#define HOSTS 4

static void add_hosts(struct nodes *all, size_t count)
{
	while (all->count < count) {
		all->host = wires_enter(all->count);
		busy_add(all, 1);
	}
}

static void cut_both_ways(struct wires *wires, const char *some, const char *others)
{
	wires_cut(wires, some, others);
	wires_cut(wires, others, some);
}

/* Once the clusters have met, all nodes are in one again, and end together. */
static void check_partition(void (*cut)(struct wires *, const char *, const char *),
			    const char *from, const char *to, unsigned int losses)
{
	struct wires *wires = wires_lay(HOSTS);
	struct nodes all = { .argv = HALVES };

	add_hosts(&all, HOSTS);
	cut(wires, from, to);
	WAIT_FOR(nodes_said(&all, SAID_LOST) >= losses);
	await_marks(20);
	wires_heal(wires);
	WAIT_FOR(nodes_said(&all, SAID_FENCED));
	WAIT_FOR(test_count(test_read(JOB "/cluster.json", NULL), "\"id\"") == HOSTS);
	busy_finish(&all);
	check_replay(&all);
}

TEST(two_halves_part_and_meet_again)
{
	check_partition(cut_both_ways, "01", "23", 3);
}

TEST(the_broker_is_cut_off_and_comes_back)
{
	check_partition(cut_both_ways, "0", "123", 4);
}

TEST(the_broker_is_not_heard)
{
	check_partition(wires_cut, "0", "123", 1);
}

TEST(a_member_hears_nothing)
{
	check_partition(wires_cut, "013", "2", 1);
}

TEST(a_member_is_not_heard)
{
	check_partition(wires_cut, "2", "013", 1);
}

TEST(both_sides_of_a_partition_finish_and_the_output_is_there_once)
{
	struct wires *wires = wires_lay(HOSTS);
	struct nodes all = { .argv = HALVES };

	add_hosts(&all, HOSTS);
	cut_both_ways(wires, "02", "13");
	busy_finish(&all);
	CHECK_GE(nodes_said(&all, SAID_LOST), 3);
	check_replay(&all);
}

/* Both keep their leases with the broker, so no death is ever announced. */
TEST(a_blobs_only_holder_is_cut_off_from_its_reader_alone)
{
	struct nodes all = { .argv = PLAY("R +M ?R =M", "M # +U ?M =U", "U ?U %") };
	static const char *const places[] = { "R at R", "M at M", "U at U" };
	struct wires *wires = wires_lay(ARRAY_SIZE(places));

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		all.host = wires_enter(i);
		place(&all, places[i]);
	}
	cut_both_ways(wires, "1", "2");
	flag_raise("U");
	flag_raise("M");
	flag_raise("R");
	CHECK_NODES_PRINT(&all, "R(M(U))\n");
	CHECK_EQ(marks("U"), 2);
	CHECK_EQ(nodes_stats(&all).lost, 0);
}

TEST(delay_and_loss_kill_nobody)
{
	struct wires *wires = wires_lay(HOSTS);
	struct nodes all = { .argv = HALVES };

	add_hosts(&all, HOSTS - 1);
	wires->delay_ns = 100 * MSEC;
	wires->loss_percent = 5;
	add_hosts(&all, HOSTS);
	await_time(now_ns() + 2 * NODE_LEASE_NS);
	busy_finish(&all);
	CHECK_GE(wires->lost, 1);
	check_undisturbed(&all);
	CHECK_EQ(leaf_runs().starts, LEAVES);
}

/* Its first pulse comes a round trip after its admission, and here that is more than a lease. */
TEST(a_newcomers_lease_allows_for_a_slow_admission)
{
	struct wires *wires = wires_lay(2);
	struct nodes all = { .argv = HALVES, .options = ARGV("--lease", "500ms") };

	add_hosts(&all, 1);
	all.host = wires_enter(1);
	wires->delay_ns = 350 * MSEC;
	nodes_add(&all, 1);
	wires->delay_ns = 0;
	busy_finish(&all);
	check_undisturbed(&all);
}
