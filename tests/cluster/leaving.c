// SPDX-License-Identifier: MIT
/* Nodes that are asked to go, and what a cluster leaves on the machine however it ends. */
#include <sys/socket.h>

#include "base/address.h"
#include "busy.h"
#include "chain.h"

static void dismiss(struct nodes *all, const char *links)
{
	for (const char *link = links; *link; link++)
		CHECK(!kill(all->at[*link - 'A']->pid, SIGTERM));
	for (const char *link = links; *link; link++)
		CHECK_HAS(CHECK_EXIT(all->at[*link - 'A'], EX_TEMPFAIL)->err, "other nodes go on");
}

static void check_nothing_lost(struct nodes *all)
{
	chain_finish(all, TWINS_FIRST);
	CHECK_STR(runs(SMALL), "a:1 b:1 c:1 d:1 e:1");
}

/* There is no store, and no pause in which the heir could pass on what it has got. */
TEST(nodes_that_leave_in_turn_hand_on_all_finished_work)
{
	struct nodes all = { .argv = CHAIN, .folders = NO_FOLDERS };

	chain_start(&all);
	dismiss(&all, "B");
	dismiss(&all, "C");
	dismiss(&all, "A");
	dismiss(&all, "D");
	check_nothing_lost(&all);
	CHECK_EQ(nodes_said(&all, SAID_LOST), 0);
}

TEST(so_do_nodes_that_leave_together)
{
	struct nodes all = { .argv = CHAIN, .folders = NO_FOLDERS };

	chain_start(&all);
	dismiss(&all, "ABCD");
	check_nothing_lost(&all);
}

TEST(if_all_leave_the_stores_have_it)
{
	struct nodes all = { .argv = CHAIN };

	chain_start(&all);
	dismiss(&all, "ABCDE");
	nodes_add(&all, 2);
	check_nothing_lost(&all);
}

TEST(a_busy_node_that_leaves_costs_only_its_running_leaf)
{
	struct nodes all = { .argv = HALVES, .options = INHERIT };

	busy_add(&all, 4);
	dismiss(&all, "C");
	await_marks(20);
	dismiss(&all, "A");
	busy_finish(&all);
	CHECK_LE(leaf_runs().starts, LEAVES + 2);
	CHECK_EQ(nodes_said(&all, SAID_LOST), 0);
}

static void own_tmp(void)
{
	CHECK(!mkdir("tmp", 0700));
	setenv("TMPDIR", xformat("%s/tmp", get_current_dir_name()), 1);
}

static bool is_free(const char *text)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0), err;
	union socket_address raw;
	struct address *address;
	socklen_t size;
	size_t count;

	CHECK(!address_resolve(text, 0, &address, &count));
	size = address_to_socket(address, &raw);
	err = bind(fd, &raw.any, size);
	close(fd);
	return !err;
}

/* The harness adopts every stray process, even one that has left its group. */
static void check_nothing_left(struct nodes *all)
{
	WAIT_WITHIN(5 * SEC, pids_where(PID_PARENT, getppid()).count == 1);
	for (size_t i = 0; i < all->count; i++)
		WAIT_WITHIN(5 * SEC, is_free(node_address(all->at[i])));
	CHECK(!rmdir("tmp"));
}

TEST(nothing_is_left_after_the_end)
{
	struct nodes all = { .argv = HALVES };

	own_tmp();
	busy_add(&all, 3);
	node_kill(all.at[0]);
	busy_finish(&all);
	check_nothing_left(&all);
	CHECK_STR(prog_run("find", JOB, "-name", "nodes", "-o", "-name", ".filch-*")->out, "");
}

static void check_signal(int signal, int status)
{
	struct nodes all = { .argv = HALVES, .workers = 2 };

	own_tmp();
	busy_add(&all, 3);
	for (size_t i = 0; i < all.count; i++)
		CHECK(!kill(all.at[i]->pid, signal));
	CHECK_NODES_EXIT(&all, status);
	check_nothing_left(&all);
}

TEST(nothing_is_left_after_sigint)
{
	check_signal(SIGINT, EX_TEMPFAIL);
}

TEST(nothing_is_left_after_sigkill_on_the_drivers_alone)
{
	check_signal(SIGKILL, 128 + SIGKILL);
}

TEST(nothing_is_left_after_a_task_has_failed)
{
	struct nodes all = { .argv = PLAY("R +X ?R =X", "X ?X %") };

	own_tmp();
	place(&all, "R at R");
	place(&all, "X at X");
	flag_raise("X");
	flag_raise("R");
	CHECK_NODES_EXIT(&all, EX_SOFTWARE);
	check_nothing_left(&all);
}
