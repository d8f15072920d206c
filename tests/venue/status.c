// SPDX-License-Identifier: MIT
/* What the command shows of a cluster's job. */
#include "venue/nodes.h"

static bool is_lead(const json_t *node)
{
	return json_is_true(json_object_get(node, "lead"));
}

static void check_node(const json_t *view, size_t place, const struct prog *prog)
{
	const json_t *node = item_in(view, "nodes", place),
		     *member = item_in(view, "members", place);
	const json_t *worker = item_in(view, "workers", place);

	CHECK_EQ(number_in(node, "pid"), prog->pid);
	CHECK(pid_alive((pid_t)number_in(node, "agent")));
	CHECK(pid_alive((pid_t)number_in(node, "lease_agent")));
	CHECK(pid_alive((pid_t)number_in(worker, "pid")));
	CHECK_STR(text_in(worker, "node"), text_in(node, "id"));
	CHECK_STR(text_in(member, "id"), text_in(node, "id"));
	CHECK_HAS(text_in(member, "address"), "127.0.0.1:");
	CHECK_EQ(is_lead(node), !place);
	CHECK_EQ(is_lead(member), !place);
}

TEST(every_node_shows_and_the_lead_moves)
{
	struct prog *first = found(), *second = start(JOIN), *third;
	json_t *view = await_nodes(JOB, 2, 2);
	char *text;

	check_node(view, 0, first);
	check_node(view, 1, second);
	third = start(from_afar(""));
	view = await_nodes(JOB, 3, 2);
	text = CHECK_EXIT(prog_run(built("bin/filch"), "status", JOB), 0)->out;
	for (size_t i = 0; i < 3; i++)
		CHECK_HAS(text, xformat("%s at %s", text_in(item_in(view, "members", i), "id"),
					text_in(item_in(view, "members", i), "address")));
	CHECK_EQ(test_count(text, "(lead)"), 1);
	kill_everything(first);
	view = await_nodes(JOB, 2, 1);
	CHECK_STR(text_in(view, "state"), "running");
	check_node(view, 0, second);
	text = CHECK_EXIT(prog_run(built("bin/filch"), "jobs"), 0)->out;
	CHECK_EQ(test_count(text, "running"), 1);
	CHECK_LACKS(text, "/nodes/");
	KILL_ALL(second, third);
	view = view_of(JOB);
	CHECK_STR(text_in(view, "state"), "stopped");
	CHECK_EQ(size_in(view, "members") + size_in(view, "nodes") + size_in(view, "workers"), 0);
}

TEST(counts_are_summed_and_outlast_the_annexes)
{
	struct prog *first = found(), *second = start(JOIN);
	const json_t *counts;

	await_results(JOB "/nodes/*");
	CHECK_FINISH(first, second);
	counts = json_object_get(view_of(JOB), "counts");
	CHECK(!test_exists(JOB "/nodes"));
	CHECK_GE(stats_of(second).facts, 1);
	CHECK_EQ(number_in(counts, "facts"), stats_of(first).facts + stats_of(second).facts);
}

TEST(a_failure_on_any_node_can_be_replayed)
{
	struct prog *first = found(), *second = start_in("CRASH=1", JOIN);

	CHECK_EXIT(second, EX_SOFTWARE);
	CHECK_EXIT(first, EX_SOFTWARE);
	CHECK_STR(text_in(view_of(JOB), "state"), "failed");
	CHECK_HAS(CHECK_EXIT(prog_run(built("bin/filch"), "replay", JOB), 0)->err, "running leaf(");
}
