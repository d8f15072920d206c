// SPDX-License-Identifier: MIT
/* What tasks on other nodes print comes out on the lead: in order, once, and as it is printed. */
#include "harness/nodes.h"

#define SO_FAR "main begins\nroot begins\nouter begins\ninner begins\n"

static char *whole(int lines)
{
	char *text;
	size_t size;
	FILE *to = open_memstream(&text, &size);

	fputs(SO_FAR, to);
	for (int i = 0; i < lines; i++)
		fprintf(to, "line %07d\n", i);
	fputs("outer ends\nroot ends\nmain ends\n", to);
	fclose(to);
	return text;
}

TEST(an_unfinished_task_two_nodes_away_is_shown)
{
	struct nodes all = { .argv = ARGV(test_prog("story"), "3") };

	nodes_add(&all, 3);
	WAIT_FOR(!strcmp(prog_peek(all.at[0])->out, SO_FAR));
	flag_raise("go");
	CHECK_NODES_PRINT(&all, whole(3));
	CHECK_STR(all.at[0]->out, whole(3));
	CHECK_STR(all.at[1]->out, "");
	CHECK_STR(all.at[2]->out, "");
}

TEST(much_output)
{
	struct nodes all = { .argv = ARGV(test_prog("story"), "2000000"), .folders = NO_FOLDERS };

	flag_raise("go");
	nodes_add(&all, 3);
	CHECK_NODES_EXIT(&all, 0);
	CHECK(!strcmp(all.at[0]->out, whole(2000000)));
}

TEST(what_was_shown_of_a_dead_node_is_not_shown_again)
{
	struct nodes all = { .argv = ARGV(test_prog("story"), "3") };

	nodes_add(&all, 3);
	WAIT_FOR(!strcmp(prog_peek(all.at[0])->out, SO_FAR));
	node_kill(node_of(&all, marker("inner")));
	WAIT_FOR(marks("inner") == 2);
	flag_raise("go");
	CHECK_NODES_EXIT(&all, 0);
	CHECK_STR(all.at[0]->out, whole(3));
}

TEST(the_file_is_whole_after_two_leads_die)
{
	struct nodes all = { .argv = ARGV(test_prog("story"), "1000"),
			     .options = ARGV("--stdout", "story.txt"),
			     .folders = NO_FOLDERS };

	nodes_add(&all, 3);
	WAIT_FOR(test_count(test_read("story.txt", NULL), "inner begins"));
	node_kill(all.at[0]);
	WAIT_FOR(nodes_said(&all, SAID_LOST));
	node_kill(all.at[1]);
	flag_raise("go");
	CHECK_NODES_EXIT(&all, 0);
	CHECK_STR(test_read("story.txt", NULL), whole(1000));
	CHECK_STR(all.at[2]->out, "");
}

TEST(text_crosses_a_link_once_however_often_its_tasks_do)
{
	const int depth = 300;
	struct nodes all = { .argv = ARGV(test_prog("rally"), xformat("%d", depth)) };
	const char *text = "";

	for (int left = depth; left >= 0; left--)
		text = xformat("%s%d\n", text, left);
	nodes_add(&all, 2);
	CHECK_NODES_PRINT(&all, text);
	CHECK_LE(nodes_stats(&all).frames, depth * depth / 3);
}

TEST(a_saved_child_is_not_taken_for_its_dead_parent)
{
	struct nodes all = { .argv = ARGV(test_prog("prefix")) };

	nodes_add(&all, 2);
	WAIT_FOR(test_count(prog_peek(all.at[0])->out, "guest"));
	await_time(now_ns() + 100 * MSEC);
	node_kill(all.at[1]);
	flag_raise("go");
	CHECK_NODES_PRINT(&all, "child\nguest\nguest ends\n");
}
