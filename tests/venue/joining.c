// SPDX-License-Identifier: MIT
/* Who founds, who joins, and who is refused. */
#include <netinet/in.h>
#include <sched.h>

#include "job/terms.h"
#include "venue/nodes.h"

#define RANKS 4

TEST(the_first_node_says_how_to_join)
{
	struct prog *first = found(), *second, *third;
	const char *address = lead_address(JOB);

	CHECK_HAS(prog_peek(first)->err,
		  xformat("listening on %s; add nodes with " JOIN ", or --join %s --secret " SECRET,
			  address, address));
	second = start(JOIN);
	third = start(from_afar(""));
	await_nodes(JOB, 3, 2);
	CHECK_FINISH(first, second, third);
}

TEST(a_node_may_come_before_the_first)
{
	struct prog *early = start(JOIN), *first;

	WAIT_FOR(strstr(prog_peek(early)->err, "still waiting"));
	CHECK(!test_exists(JOB));
	flag_raise(SLOW);
	first = start(FOUND);
	await_nodes(JOB, 2, 2);
	CHECK_FINISH(first, early);
}

TEST(a_cluster_needs_no_folder)
{
	struct prog *first, *second;
	const char *how;

	flag_raise(SLOW);
	first = start("--listen 127.0.0.1 --secret key");
	WAIT_FOR(how = strstr(prog_peek(first)->err, "--join"));
	second = start(xformat("%.*s --job " JOB, (int)strcspn(how, "\n"), how));
	await_nodes(JOB, 2, 1);
	CHECK_FINISH(first, second);
}

TEST(the_first_command_rejoins_those_that_outlived_it)
{
	struct prog *first = found(), *second = start(JOIN), *again;
	json_t *view;

	await_nodes(JOB, 2, 2);
	kill_everything(first);
	await_nodes(JOB, 1, 1);
	again = start(FOUND);
	view = await_nodes(JOB, 2, 2);
	CHECK_EQ(number_in(item_in(view, "nodes", 0), "pid"), second->pid);
	CHECK_FINISH(second, again);
}

TEST(it_rejoins_even_a_node_without_a_folder_at_the_same_port)
{
	struct prog *first = found(), *second = start(from_afar("")), *again;
	char *options = xformat("--listen %s --job " JOB, lead_address(JOB));

	await_nodes(JOB, 2, 1);
	kill_everything(first);
	again = start(options);
	await_nodes(JOB, 2, 1);
	CHECK_FINISH(second, again);
}

TEST(other_terms_are_refused_by_name)
{
	struct prog *first = found();
	struct terms newer = *terms_own();

	CHECK_HAS(CHECK_EXIT(start_with("", JOIN, "\"$READER\" 7"), EX_DATAERR)->err,
		  "the arguments differ");
	SHELL("cp \"$READER\" other && echo >>other");
	CHECK_HAS(CHECK_EXIT(start_with(xformat("LD_LIBRARY_PATH='%s'", built("lib")), FOUND,
					"./other"),
			     EX_DATAERR)
			  ->err,
		  "the builds differ");
	CHECK(!terms_judge(&newer, sizeof(newer)));
	snprintf(newer.version, sizeof(newer.version), "9.9");
	CHECK_HAS(terms_judge(&newer, sizeof(newer.version)), FILCH_VERSION " and 9.9");
	CHECK(!test_exists(JOB "/nodes"));
	CHECK_FINISH(first);
}

TEST(nobody_there_is_an_error_after_the_stated_wait)
{
	struct sockaddr_in closed = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	const char *places[2] = { "nowhere.job" };

	CHECK(bind(fd, (struct sockaddr *)&closed, sizeof(closed)) == 0);
	CHECK(getsockname(fd, (struct sockaddr *)&closed, &(socklen_t){ sizeof(closed) }) == 0);
	places[1] = xformat("127.0.0.1:%d", ntohs(closed.sin_port));
	CHECK_PRINTS(start(FOUND), SUM);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct prog *prog =
			start(xformat("--join %s --secret " SECRET " --join-wait 0.4", places[i]));

		CHECK_HAS(CHECK_EXIT(prog, EX_UNAVAILABLE)->err,
			  xformat("no cluster answered at %s within 0.4 s", places[i]));
		CHECK_GE(prog->took, 400 * MSEC);
	}
	CHECK_HAS(CHECK_EXIT(start(JOIN " --join-wait 0.1"), EX_UNAVAILABLE)->err,
		  "its job has ended");
}

TEST(a_job_without_a_cluster_cannot_be_joined)
{
	struct prog *alone;

	flag_raise(SLOW);
	alone = start("--job " JOB);
	job_await(1);
	CHECK_HAS(CHECK_EXIT(start(FOUND " --join-wait 0.2"), EX_DATAERR)->err,
		  "could not be joined within 0.2 s");
	CHECK_FINISH(alone);
}

static void launch(struct prog **ranks, int step, const char *options)
{
	flag_raise(SLOW);
	for (int i = 0; i < RANKS; i++)
		ranks[i] = start_in(as_rank(step, i, RANKS), options);
	ranks[RANKS] = NULL;
	await_nodes(JOB, RANKS, RANKS);
}

TEST(ranks_that_start_together_form_one_cluster_and_start_over_once)
{
	struct prog *ranks[RANKS + 1];

	for (int step = 0; step < 3; step++) {
		test_remove(MARKS);
		launch(ranks, step, FOUND " --fresh");
		check_all_finish(ranks);
		CHECK_GE(marks("leaf"), LEAVES);
		CHECK(!test_exists(JOB "/nodes"));
	}
}

TEST(a_rank_that_comes_too_late_ends_as_the_job_did)
{
	struct prog *late;

	setenv("STATUS", "3", 1);
	CHECK_STR(CHECK_EXIT(start_in(as_rank(0, 0, 2), FOUND " --fresh"), 3)->out, SUM);
	test_remove(MARKS);
	late = CHECK_EXIT(start_in(as_rank(0, 1, 2), FOUND " --fresh"), 3);
	CHECK_STR(late->out, "");
	CHECK_HAS(late->err, "ended before this node could join");
	CHECK_STR(CHECK_EXIT(start_in(as_rank(1, 1, 2), FOUND), 3)->out, SUM);
	CHECK_EQ(marks("leaf"), 0);
}

TEST(ranks_with_folders_of_their_own_each_do_the_job)
{
	for (int run = 0; run < 4; run++)
		CHECK_PRINTS(start_in(as_rank(0, run % 2, 2),
				      xformat("--listen 127.0.0.1 --job %d.job", run % 2)),
			     SUM);
	CHECK_EQ(marks("leaf"), 2 * LEAVES);
}

/* Frozen nodes keep their locks and do not answer, as a dead machine on a network file system. */
TEST(a_requeued_job_gets_past_a_dead_machines_lock)
{
	static const char own_files[] = "cd " JOB "; cksum job.json *.seg";
	struct prog *frozen[RANKS + 1], *ranks[RANKS + 1];
	char *before;

	launch(frozen, 0, FOUND);
	await_results(JOB "/nodes/*");
	for (int i = 0; i < RANKS; i++)
		CHECK(kill(-frozen[i]->pid, SIGSTOP) == 0);
	CHECK_HAS(CHECK_EXIT(start(FOUND " --join-wait 0.2"), EX_DATAERR)->err, "is in use");
	before = SHELL(own_files)->out;
	for (int i = 0; i < RANKS; i++)
		ranks[i] = start_in(as_rank(1, i, RANKS), FOUND " --lease 2s");
	ranks[RANKS] = NULL;
	WAIT_FOR(test_count(matches(JOB "/nodes/*"), "\n") == 2 * RANKS - 1);
	check_all_finish(ranks);
	CHECK_STR(SHELL(own_files)->out, before);
	CHECK_STR(text_in(view_of(JOB), "state"), "finished");
	CHECK_GE(number_in(json_object_get(view_of(JOB), "counts"), "reused"), 1);
	kill_together(frozen);
	test_remove(MARKS);
	CHECK_PRINTS(start("--job " JOB), SUM);
	CHECK_EQ(marks("leaf"), 0);
	CHECK(!test_exists(JOB "/nodes"));
}

TEST(a_signal_ends_the_wait)
{
	struct prog *early = start(JOIN);

	WAIT_FOR(strstr(prog_peek(early)->err, "still waiting"));
	CHECK(kill(early->pid, SIGTERM) == 0);
	CHECK_LE(CHECK_EXIT(early, EX_TEMPFAIL)->took, 20 * SEC);
}

TEST(a_port_that_is_taken_costs_no_saved_work)
{
	struct prog *first;

	CHECK_PRINTS(start("--job done.job"), SUM);
	first = found();
	CHECK_NE(prog_wait(start(xformat("--listen %s --job done.job --fresh", lead_address(JOB))))
			 ->status,
		 0);
	CHECK_STR(text_in(view_of("done.job"), "state"), "finished");
	CHECK_FINISH(first);
}

/* In a network of the test's own, which leads nowhere else. */
TEST(ranks_listen_on_all_addresses_and_leave_the_real_one)
{
	struct prog *first, *second, *third;

	if (unshare(CLONE_NEWNET) ||
	    prog_wait(
		    script("ip link set lo up && ip link add v0 type veth peer name v1 && "
			   "ip addr add 192.0.2.1/24 dev v0 && ip link set v1 up && ip link set v0 up"))
		    ->status)
		SKIP("no network namespace with a veth device can be made here");
	WAIT_FOR(strstr(SHELL("ip link show v0")->out, "state UP"));
	first = found_in(as_rank(0, 0, 2), "--job " JOB);
	CHECK_HAS(prog_peek(first)->err, "listening on 0.0.0.0:");
	CHECK_HAS(first->err, "--join 192.0.2.1:");
	second = start_in(as_rank(0, 1, 2), "--job " JOB);
	await_nodes(JOB, 2, 2);
	kill_everything(first);
	await_nodes(JOB, 1, 1);
	CHECK_HAS(test_read(JOB "/cluster.json", NULL), "\"seeds\": [\"192.0.2.1:");
	third = start(JOIN);
	await_nodes(JOB, 2, 2);
	CHECK_FINISH(second, third);
}
