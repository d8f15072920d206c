// SPDX-License-Identifier: MIT
/* The primary is a namespace of the other guest's. */
#include "guest.h"
#include "module/parts/search.h"

/* Generous, for an emulator. The timeouts of NVMe take 30 s and more. */
#define PROMPT_NS (20 * SEC)

static void free_namespace(void)
{
	struct site site = { .path = NAMESPACE };

	AWAIT(!site_free(&site, site_identify(&site).key));
}

/* Whoever reads the job's messages through a pipe must not wait for the target either. */
static struct prog *start_piped(void)
{
	return prog_start("bash", "-c", "set -o pipefail; { \"$@\" 2>&1 >&3 | cat >&2; } 3>&1",
			  "bash", "filch", "run", "-w", "2", "--job", JOB, "--pool", "pool",
			  "--store", xformat(NAMESPACE BEST), "--store", folder_store("a"), "--",
			  test_prog("leaves"));
}

/* On a busy host the namespace can stall and lose its place before any fault. Stall the other. */
static void make_namespace_primary(void)
{
	while (await_replicas(JOB, 2).whole && !replica(NAMESPACE).primary) {
		pid_t agent = replica("a").agent;

		CHECK(agent > 0 && !kill(agent, SIGSTOP));
		AWAIT(replica(NAMESPACE).primary);
		CHECK(!kill(agent, SIGCONT));
	}
}

static void fail_over(const char *fault)
{
	uint64_t ordered = now_ns(), done, over;

	target_order(fault);
	done = now_ns();
	AWAIT(replica("a").primary && replica(NAMESPACE).lost);
	over = now_ns();
	printf("failover after '%s': between %.2f and %.2f s\n", fault, (double)(over - done) / SEC,
	       (double)(over - ordered) / SEC);
	CHECK_LE(over - done, PROMPT_NS);
}

static void outlive(const char *fault, const char *remedy)
{
	struct leaf_runs saved;
	struct prog *job;
	uint64_t hurried;

	flag_raise(SLOW);
	job = start_piped();
	await_saved(NAMESPACE, 10);
	make_namespace_primary();
	fail_over(fault);
	saved = await_saved("a", leaf_runs().ends / 2 + 40);

	target_order(remedy);
	AWAIT(replica(NAMESPACE).whole);
	AWAIT(holds_all(NAMESPACE, &saved));

	target_order(fault);
	flag_lower(SLOW);
	AWAIT(test_count(prog_peek(job)->out, "sum "));
	hurried = now_ns();
	AWAIT(prog_ended(job));
	printf("exit %.2f s after the answer\n", (double)(now_ns() - hurried) / SEC);
	CHECK_LE(now_ns() - hurried, PROMPT_NS / 2);
	CHECK_PRINTS(job, leaves_output());
	CHECK_EQ(leaf_runs().starts, LEAVES);
	CHECK_GE(said(job, NAMESPACE SAID_GIVEN_UP), 1);
	check_tidy("a", 1);
	CHECK_PRINTS(
		prog_start("filch", "run", "--pool", "pool", "--", built("examples/fib"), "10"),
		"55\n");

	target_order(remedy);
	AWAIT(!pids_where(PID_GROUP, job->pid).count);
	free_namespace();
}

TEST_LIMIT(the_target_hangs, 400)
{
	target_connect();
	outlive("hang", "wake");
}

TEST_LIMIT(the_target_dies, 400)
{
	outlive("die", "revive");
}

static void meet(const char *name)
{
	give_cue(xformat("%s-%ld", name, rig_number("VM_GUEST")));
	await_cue(xformat("%s-%ld", name, 3 - rig_number("VM_GUEST")));
}

/* Guest 2 founds the cluster, and so has the root task and the output when it is lost. */
TEST_LIMIT(a_search_outlives_the_target_and_a_node, 600)
{
	bool founder = rig_number("VM_GUEST") == 2;
	const char *pool = nvdimm(), *local = founder ? "/two" : "/one";
	struct search search;

	meet("up");
	if (!founder)
		target_connect();
	CHECK(!mkdir(local, 0755));
	meet("connected");
	test_write(NODE_SECRET, "a job must outlive its disks, and then its nodes\n");
	CHECK(!chmod(NODE_SECRET, 0600));
	search = search_start(ARGV("--secret", NODE_SECRET, "--join-wait", "120", "--job", JOB,
				   "--pool", pool, "--reliability", "0.9999999", "--store",
				   xformat(NAMESPACE BEST), "--store", local,
				   founder ? "--listen" : "--join", "10.0.0.2:7102"));
	search_await_work(search);
	AWAIT(stores_in(JOB, "").whole == 3 && replica(NAMESPACE).whole);
	search_await_work(search);
	meet("replicated");
	if (founder) {
		CHECK_GE(holdings_of(NAMESPACE).whole, 2);
		target_order("die");
	}
	AWAIT(replica(NAMESPACE).lost && stores_in(JOB, "").whole == 2);
	search_await_work(search);
	AWAIT(holdings_of(local).whole >= 2);
	meet("without-target");
	if (founder)
		pause();

	await_cue("killed");
	AWAIT(stores_in(JOB, "").chosen == 1 && search_said(search, SAID_LOST));
	search_await_work(search);
	search.beats->hurry = true;
	CHECK_PRINTS(search.node, SEARCH_COUNT);
	CHECK_GE(node_stats(search.node).borrowed, 1);
	target_order("revive");
}
