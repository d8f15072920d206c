// SPDX-License-Identifier: MIT
/* Work that hides in a task that looks tiny is still shared, and still saved. */
#include "guess/fool.h"
#include "harness/jobs.h"

static struct prog *start_fool(int workers, const char *shape)
{
	return start_unnamed(workers, test_prog("fool"), shape);
}

/* A wrong guess repeats a few parts. Two workers that each did everything would repeat all. */
static void finish_fool(struct prog *prog)
{
	CHECK_PRINTS(prog, xformat("%d\n", PARTS));
	CHECK_LE(marks(NULL), PARTS + PARTS / 4);
}

static void check_shared(const char *shape)
{
	unsigned int by_one;

	finish_fool(start_fool(2, shape));
	by_one = test_count(test_read(MARKS, NULL), xformat(">%d\n", marker("part 0")));
	CHECK_GE(by_one, PARTS / 8);
	CHECK_GE(marks(NULL) - by_one, PARTS / 8);
}

static void check_saved(const char *shape)
{
	struct prog *prog = start_fool(1, shape);
	char *all;

	await_marks(PARTS / 2);
	all = test_read(MARKS, NULL);
	CHECK(kill((pid_t)strtol(strchr(all, '>') + 1, NULL, 10), SIGKILL) == 0);
	finish_fool(prog);
	CHECK_EQ(stats_of(prog).failures, 1);
}

TEST(one_huge_among_a_million_tiny_siblings_is_shared)
{
	check_shared("siblings");
}

TEST(one_huge_among_a_million_tiny_siblings_is_saved)
{
	check_saved("siblings");
}

TEST(a_hidden_subtree_of_tiny_tasks_is_shared)
{
	check_shared("subtree");
}

TEST(a_hidden_subtree_of_tiny_tasks_is_saved)
{
	check_saved("subtree");
}

TEST(hidden_long_leaves_are_shared)
{
	check_shared("leaves");
}

TEST(hidden_long_leaves_are_saved)
{
	check_saved("leaves");
}

TEST_LIMIT(tasks_are_stolen_from_an_owner_in_a_system_call, 20)
{
	CHECK_PRINTS(start_unnamed(6, test_prog("meet"), "sleep", "6"), "met\n");
	CHECK_EQ(marks("guest"), 6);
}

TEST_LIMIT(tasks_are_stolen_from_an_owner_in_a_long_leaf, 20)
{
	CHECK_PRINTS(start_unnamed(3, test_prog("meet"), "spin", "3"), "met\n");
	CHECK_EQ(marks("guest"), 3);
}
