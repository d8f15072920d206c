// SPDX-License-Identifier: MIT
/* The model of main, as lib/node/driver.c and accord.c see it: some runs, and the exit. */
#include <stdlib.h>

#include "recovery/hub.h"
#include "sim/model.h"

#define KNOCK_AGAIN_NS (100 * MSEC)
#define JOIN_WAIT_NS (30 * SEC)
#define PARTING_NS (10 * SEC)
#define MAIN_LAG_NS (500 * USEC)
#define KEY_EXIT ((struct id){ 2, 2 })

static const struct fact_result *outcome_of(const struct host *host)
{
	return host->root ? row_result(table_find(host->root->id)) : NULL;
}

static void next_turn(struct host *host)
{
	struct booty root = { .parent = anchor_of(host->run) };
	union task_fact fact;

	free(host->root);
	host->root = NULL;
	host->phase = host->run < world.plan.runs ? IN_RUN : AT_EXIT;
	if (host->phase == IN_RUN) {
		root.task = world.roots[host->run];
		root.id = task_id(root.parent, root.task);
		host->root = xmemdup(fact_of(&root, &fact), sizeof(fact));
	}
	verdict_await(host->run, host->root ? host->root->id : KEY_EXIT);
}

static void clear_work(void)
{
	models_dismiss();
	hub_stop();
	berths_clear();
}

static void part(struct host *host)
{
	models_dismiss();
	if (cluster.standing < LEAVING)
		cluster_leave();
	host->phase = PARTING;
	host->gives_up_at = sim_now + PARTING_NS;
}

/* As with a job folder, it knows where the members are. */
static bool knock(struct host *host)
{
	struct host *seed = world.hosts[chance(world.count)];

	if (cluster.standing != OUTSIDE) {
		cluster_ready();
		next_turn(host);
		return true;
	}
	if (sim_now >= host->gives_up_at || host->told_to_leave) {
		part(host);
		return true;
	}
	for (size_t i = 0; i < world.count && (!is_live(seed) || seed->phase == KNOCKING); i++)
		seed = world.hosts[i];
	cluster_knock(&seed->self.address);
	return false;
}

static void end_run(struct host *host, const struct fact_result *result)
{
	models_dismiss();
	if (table_find(result->id))
		table_drop(table_find(result->id));
	table_add(&result->head);
	check_answer(result_value(result));
	cluster_end(host->root->id);
	clear_work();
	host->run++;
	next_turn(host);
}

static bool step_run(struct host *host)
{
	const struct fact_result *result;

	if (verdict_get(host->run)) {
		end_run(host, verdict_get(host->run)->facts[0]);
		return true;
	}
	if (cluster.ended || host->told_to_leave) {
		part(host);
		return true;
	}
	if (!cluster.root && host->working)
		clear_work();
	if (!cluster.root && cluster.standing == MEMBER)
		cluster_begin(host->root);
	if (outcome_of(host))
		models_dismiss();
	else if (cluster.root && !host->working)
		models_hire();
	result = outcome_of(host);
	if (!result || !cluster_leads())
		return false;
	verdict_give(0, &result, 1);
	return true;
}

static bool step_exit(struct host *host)
{
	if (cluster_leads())
		cluster_dissolve(0);
	if (!cluster.ended && !host->told_to_leave)
		return false;
	part(host);
	return true;
}

/* Returns false if main can only wait. */
static bool step(struct host *host)
{
	switch (host->phase) {
	case KNOCKING:
		return knock(host);
	case IN_RUN:
		return step_run(host);
	case AT_EXIT:
		return step_exit(host);
	default:
		return false;
	}
}

static void run_main(struct timer *timer)
{
	struct host *host = container_of(timer, struct host, main);

	host_enter(host);
	if (cluster.astray)
		sim_fail("node %u was told that its main has gone astray", host->index);
	while (step(host))
		;
	host->has_led |= cluster_leads() && !world.outcome.took;
	if (host->phase == IN_RUN && sim_now >= host->sweep_at) {
		host->sweep_at = sim_now + SEC;
		table_sweep();
	}
	if (host->phase == PARTING && (cluster.standing == GONE || sim_now >= host->gives_up_at)) {
		trace(host, "exits");
		check_exit();
		host_end(host, EXITED);
		return;
	}
	host_ring(host);
	timer_hasten(timer, sim_now + (host->phase == KNOCKING ? KNOCK_AGAIN_NS : SEC));
}

static void wake_main(struct host *host)
{
	if (host->health == ALIVE)
		timer_hasten(&host->main, sim_now + WAKE_NS + chance(MAIN_LAG_NS));
}

void program_tell(void)
{
	struct host *host = world.here;
	uint64_t facts[] = { cluster.standing, cluster.counts.fences, cluster.verdicts,
			     cluster_leads(),  cluster.astray,	      !outcome_of(host) };
	uint64_t news = checksum(facts, sizeof(facts), 0);

	if (news != host->news && (host->phase != KNOCKING || cluster.standing != OUTSIDE))
		wake_main(host);
	host->news = news;
}

void program_leave(struct host *host)
{
	trace(host, "is told to leave");
	host->told_to_leave = true;
	wake_main(host);
}

void program_start(struct host *host)
{
	host->main.fire = run_main;
	host->gives_up_at = sim_now + JOIN_WAIT_NS;
	if (!host->index)
		cluster_found(&(struct rules){ 1, world.plan.lease_ns, world.plan.orphans, false },
			      NULL, 0);
	timer_set(&host->main, sim_now);
}
