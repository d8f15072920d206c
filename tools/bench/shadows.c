// SPDX-License-Identifier: MIT
/* What replicas cost a job, and how soon one takes over from a primary that hangs. */
#include <math.h>

#include "bench.h"
#include "replicas/watch.h"

#define ROUNDS 7
#define FAILOVERS 5
#define COST_MOST 1.0
#define FAILOVER_MOST 2.0

static const char *fresh_store(const char *name)
{
	test_remove(name);
	return folder_store(name);
}

static struct prog *start_replicated(const char *reliability, const char *program, const char *size)
{
	test_remove(JOB);
	return start_with(ARGV("--reliability", reliability, "--store", fresh_store("a"), "--store",
			       fresh_store("b"), "--store", fresh_store("c"), "--", program, size));
}

static double job_seconds(const char *reliability, size_t replicas)
{
	struct prog *job = start_replicated(reliability, built("examples/fib"), "48");

	CHECK_PRINTS(job, "4807526976\n");
	CHECK_EQ(holdings_of("a").whole + holdings_of("b").whole + holdings_of("c").whole,
		 replicas);
	return (double)job->took / SEC;
}

static double failover_seconds(void)
{
	struct prog *job = start_replicated("0.999999", built("examples/fib"), "60");
	const char *first;
	uint64_t stopped, took;

	await_replicas(JOB, 3);
	first = replica("a").primary ? "a" : replica("b").primary ? "b" : "c";
	stopped = now_ns();
	CHECK(replica(first).agent > 0 && !kill(replica(first).agent, SIGSTOP));
	AWAIT(replica(first).lost);
	took = now_ns() - stopped;
	kill_everything(job);
	return (double)took / SEC;
}

void row_shadows(void)
{
	double one = INFINITY, three = INFINITY, failover = 0, cost;

	for (int round = 0; round < ROUNDS; round++) {
		one = fmin(one, job_seconds("0.99", 1));
		three = fmin(three, job_seconds("0.999999", 3));
	}
	cost = 100 * (three / one - 1);
	report("job time with three replicas against one", xformat("%+.2f%%", cost),
	       xformat("< %g%%", COST_MOST), cost < COST_MOST,
	       xformat("fib 48, two workers, folders on one disk; %.2f s with one", one));
	for (int round = 0; round < FAILOVERS; round++)
		failover = fmax(failover, failover_seconds());
	report("a new primary, after the old one hangs", xformat("%.2f s", failover),
	       xformat("< %g s", FAILOVER_MOST), failover < FAILOVER_MOST,
	       xformat("the worst of %d; its agent is stopped", FAILOVERS));
}
