// SPDX-License-Identifier: MIT
/* Blobs between nodes: only what is read or returned moves, and a false handle hangs nothing. */
#include "harness/nodes.h"

#define BLOB (3 * MIB)

TEST(only_what_is_read_or_returned_moves)
{
	struct nodes all = { .argv = ARGV(test_prog("cargo")) };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks("22 0 5"), 2);
	/* Of eight: the one that is read, and the one in the root's result. Then the new one. */
	CHECK_GE(node_stats(all.at[0]).blob_bytes, 2 * BLOB);
	CHECK_LE(node_stats(all.at[0]).blob_bytes, 3 * BLOB + KIB);
	CHECK_EQ(node_stats(all.at[1]).blob_bytes / BLOB, 1);
}

TEST(a_node_that_never_read_a_blob_knows_who_has_it)
{
	struct nodes all = { .argv = ARGV(test_prog("cargo"), "far"), .folders = NO_FOLDERS };

	nodes_add(&all, 3);
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks("22 0 5"), 3);
	CHECK_EQ(marks("second"), 1);
}

TEST(blobs_past_the_memory_limit_arrive_on_disk)
{
	struct nodes all = { .argv = ARGV(test_prog("cargo")),
			     .options = ARGV("--blob-memory", "4M") };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, 0);
	CHECK_EQ(marks("22 0 5"), 2);
}

TEST(a_made_up_handle_fails_as_on_one_node)
{
	struct nodes all = { .argv = ARGV(test_prog("cargo"), "stale") };

	nodes_add(&all, 2);
	CHECK_NODES_EXIT(&all, EX_SOFTWARE);
	CHECK_HAS(all.at[0]->err, "stale or made-up handle");
}

TEST(bytes_that_look_like_a_handle_are_only_bytes)
{
	struct nodes all = { .argv = ARGV(test_prog("cargo"), "forged") };

	nodes_add(&all, 2);
	CHECK_NODES_PRINT(&all, "100\n");
	CHECK_EQ(marks("forger"), 1);
}
