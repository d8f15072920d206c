// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "cluster/loans.h"
#include "recovery/hub.h"
#include "sim/model.h"

/* The constants of the cost model. docs/simulator.md has the formulas. */
#define WORK_FACTOR 1.01
#define SPAN_FACTOR 4
#define STEALS_FACTOR 4
#define LOSS_FACTOR 2
#define START_NS (20 * MSEC)
#define LEVEL_NS (500 * USEC)

void sim_fail(const char *fmt, ...)
{
	va_list args;

	trace_hosts();
	fflush(stdout);
	fprintf(stderr, "sim: at %.6f s, ", (double)sim_now / SEC);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(1);
}

void check_answer(uint64_t value)
{
	const struct host *host = world.here;

	trace(host, "has answer %u", host->run);
	if (value != world.answers[host->run])
		sim_fail("node %u has a wrong answer to run %u", host->index, host->run);
	if (host->run + 1 < world.plan.runs || world.outcome.took)
		return;
	world.outcome.took = sim_now;
	for (size_t i = 0; i < world.count; i++)
		if (is_live(world.hosts[i]))
			world.outcome.capacity +=
				world.hosts[i]->speed * world.plan.workers * (double)sim_now;
}

/* The bytes of @count results. */
static uint64_t results(uint64_t count)
{
	return count * (sizeof(struct fact_result) + sizeof(uint64_t));
}

void check_exit(void)
{
	const struct host *host = world.here;

	if (host->told_to_leave || !cluster.ready)
		return;
	if (host->run < world.plan.runs)
		sim_fail("node %u exits with %u of %u answers", host->index, host->run,
			 world.plan.runs);
	table_sweep();
	table_sweep();
	if (table_bytes() > results(host->run) || hub_next(NULL))
		sim_fail("node %u exits with more than its answers in its table", host->index);
}

static bool root_lingers(const struct host *host)
{
	const struct strand *strand;

	for_each_model(model, host)
		TAILQ_FOREACH(strand, &model->strands, link)
			if (id_equal(strand->bottom.id, cluster.root->id))
				return strand->bottom.stage == RETURNING;
	return false;
}

static const char *untidiness(const struct host *host, uint64_t broker)
{
	const struct entry *root = cluster.root ? hub_entry(cluster.root->id) : NULL;
	uint64_t allowed = results(host->run + 1 + CHILDREN_MAX);
	size_t count;
	const struct endpoint *members = cluster_members(&count);

	if (cluster.standing != MEMBER || count != world.live || members->node != broker)
		return "is not in one cluster with all the others";
	if (!cluster.root || host->run + 1 != world.plan.runs)
		return "is not in the last run";
	if (hub_next(NULL) != root || (root && hub_next(root)))
		return "has an entry other than the root";
	if (lend_count() > !!root || borrow_count() > !!root)
		return "has a loan other than the root";
	if (root && !lend_count() && !root_lingers(host))
		return "has not finished the root's children";
	/* One that has lent the root keeps what it knows, in case the holder dies. */
	if (!(root && root->task->thief == WHO_ABROAD) && table_bytes() > allowed)
		return "has rows that nothing needs";
	return NULL;
}

const char *check_settled(void)
{
	static char text[128];
	uint64_t broker = 0;

	for (size_t i = 0; i < world.count; i++) {
		const char *fault;
		size_t count;

		if (!is_live(world.hosts[i]))
			continue;
		host_enter(world.hosts[i]);
		if (!broker && cluster.standing == MEMBER)
			broker = cluster_members(&count)->node;
		fault = untidiness(world.here, broker);
		if (fault) {
			snprintf(text, sizeof(text), "node %zu %s", i, fault);
			return text;
		}
	}
	return NULL;
}

static void check_bound(const char *what, double figure, double bound)
{
	if (figure > bound)
		sim_fail("%s is %.2f times its bound", what, figure / bound);
}

void check_bounds(void)
{
	const struct plan *plan = &world.plan;
	const struct outcome *outcome = &world.outcome;
	double work = (double)outcome->tree.work, deaths = (double)outcome->killed;
	double power = outcome->capacity / (double)outcome->took;
	/* Each task on the longest path may be stolen, and its result sent back. */
	double span = (double)(outcome->tree.span +
			       outcome->tree.levels * (LEVEL_NS + 4 * plan->latency_ns));
	double notice = plan->silent_percent ? 1.25 * (double)plan->lease_ns : 0;

	check_bound("the time", (double)outcome->took,
		    WORK_FACTOR * work / power + SPAN_FACTOR * span + START_NS * plan->runs +
			    deaths * (notice + span));
	check_bound("the most steals by one node", (double)outcome->most_steals,
		    STEALS_FACTOR * (double)outcome->tree.levels * plan->workers * plan->speeds *
			    (1 + deaths));
	check_bound("the work done twice", (double)outcome->computed - work,
		    LOSS_FACTOR * deaths * plan->workers * (span + TICK_NS * plan->speeds));
}
