// SPDX-License-Identifier: MIT
/* The model of lib/node/abroad.c. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "pool/heap.h"
#include "recovery/archive.h"
#include "recovery/hub.h"
#include "sim/model.h"

#define IDLE_NS (100 * MSEC)
#define PULSES_A_LEASE 8
#define MIRRORS_BYTES (16 * GIB)

extern char __start_filch_state[], __stop_filch_state[];
#define STATE_SIZE ((size_t)(__stop_filch_state - __start_filch_state))

static struct {
	char *newborn;
	struct host **by_address;
	size_t count, room;
} hosts;

void host_enter(struct host *host)
{
	if (world.here != host) {
		if (world.here)
			memcpy(world.here->state, __start_filch_state, STATE_SIZE);
		memcpy(__start_filch_state, host->state, STATE_SIZE);
		world.here = host;
	}
	cluster.now = sim_now;
}

struct host *host_at(const struct address *address)
{
	return hosts.by_address[address->port];
}

void host_ring(struct host *host)
{
	if (host->health == ALIVE)
		timer_hasten(&host->driver, sim_now + WAKE_NS);
}

static uint64_t fence(void)
{
	struct host *host = world.here;

	trace(host, "is fenced");
	for_each_model(model, host)
		model_kill(model);
	links_close(host);
	return host->self.node = chance(UINT64_MAX) | 1;
}

static void evict(uint32_t worker)
{
	if (model_named(world.here, worker))
		model_kill(model_named(world.here, worker));
}

static void refresh_models(void)
{
	world.here->refreshes++;
	models_rouse(world.here);
}

static void lost(const struct endpoint *member, size_t left)
{
	trace(world.here, "gives up on %u, and has %zu members", host_at(&member->address)->index,
	      left);
}

/* The model's tasks have no bounds to tighten. */
static void learn_best(void)
{
}

/* The other calls are for blobs, input files and failed tasks, which the model lacks. */
static const struct cluster_host calls = {
	.send = links_send,
	.backlog = links_backlog,
	.drop = links_drop,
	.fence = fence,
	.catch_up = models_read,
	.hungry_from = berths_hungry_from,
	.take = berths_take,
	.want = berths_want,
	.dock = berths_add,
	.evict = evict,
	.refresh = refresh_models,
	.learn_best = learn_best,
	.lost = lost,
};

static void aim_pulses(struct host *host)
{
	const struct endpoint *watchers = cluster_watchers(&host->nr_watchers);

	free(host->watchers);
	host->watchers =
		host->nr_watchers ? xmemdup(watchers, host->nr_watchers * sizeof(*watchers)) : NULL;
	host->views = cluster.views;
}

static void drive_host(struct timer *timer)
{
	struct host *host = container_of(timer, struct host, driver);
	uint64_t due;

	host_enter(host);
	links_deliver();
	do {
		models_exchange();
		berths_step();
		due = cluster_step();
	} while (host->working && hub_questions());
	berths_step();
	if (host->views != cluster.views)
		aim_pulses(host);
	program_tell();
	world.outcome.most_table_bytes = MAX(world.outcome.most_table_bytes, table_bytes());
	due = MIN(due, sim_now + (host->working ? TICK_NS : IDLE_NS));
	timer_hasten(timer, MAX(due, sim_now + WAKE_NS));
}

static void pulse(struct timer *timer)
{
	links_pulse(container_of(timer, struct host, pulse));
	timer_set(timer, sim_now + world.plan.lease_ns / PULSES_A_LEASE);
}

static bool keeps_all(struct id uses, uint32_t epoch)
{
	(void)uses, (void)epoch;
	return false;
}

void hosts_open(void)
{
	if (heap_open(MIRRORS_BYTES, P_tmpdir))
		sim_fail("there is no memory for the nodes' mirrors");
	archive_start(&(struct archive_rules){ .drops = keeps_all });
	hub_start(models_reply);
	hosts.newborn = xmemdup(__start_filch_state, STATE_SIZE);
}

/* The port stands for the machine. The IP only has to be no local one. */
static struct address new_address(void)
{
	if (hosts.count > UINT16_MAX)
		sim_fail("more than %d machines have been started", UINT16_MAX);
	hosts.by_address = xgrow(hosts.by_address, hosts.count, &hosts.room, sizeof(void *));
	return (struct address){ .ip = { 0xfd }, .port = hosts.count++ };
}

static void add_capacity(const struct host *host, double sign)
{
	if (!world.outcome.took)
		world.outcome.capacity += sign * host->speed * world.plan.workers * (double)sim_now;
}

struct host *host_start(const struct host *former)
{
	struct host *host = xalloc(sizeof(*host));
	double lead = (world.plan.speeds - 1) * (double)chance(UINT32_MAX) / UINT32_MAX;

	*host = (struct host){ .index = world.count,
			       .self.address = former ? former->self.address : new_address(),
			       .speed = 1 + lead,
			       .state = xmemdup(hosts.newborn, STATE_SIZE),
			       .driver.fire = drive_host,
			       .pulse.fire = pulse,
			       .workers = xalloc(world.plan.workers * sizeof(struct model)) };
	host->self.node = chance(UINT64_MAX) | 1;
	STAILQ_INIT(&host->inbox);
	TAILQ_INIT(&host->dock);
	for_each_model(model, host)
		*model = (struct model){ .host = host, .dead = true };
	hosts.by_address[host->self.address.port] = host;
	world.hosts = xgrow(world.hosts, world.count, &world.room, sizeof(void *));
	world.hosts[world.count++] = host;
	world.live++;
	world.outcome.started += !world.outcome.took;
	add_capacity(host, -1);
	trace(host, "starts");
	host_enter(host);
	cluster_start(&calls, &host->self);
	program_start(host);
	timer_set(&host->pulse, sim_now);
	return host;
}

static void count_up(void)
{
	struct outcome *outcome = &world.outcome;

	counts_add(&outcome->counts, &cluster.counts);
	if (world.here->has_led)
		outcome->broker_messages += cluster.counts.messages;
	else
		outcome->most_messages = MAX(outcome->most_messages, cluster.counts.messages);
	outcome->most_steals = MAX(outcome->most_steals, cluster.counts.borrowed);
}

void host_end(struct host *host, enum health how)
{
	host_enter(host);
	count_up();
	add_capacity(host, 1);
	for_each_model(model, host)
		model_kill(model);
	host->health = how;
	links_close(host);
	timer_cancel(&host->driver);
	timer_cancel(&host->pulse);
	timer_cancel(&host->main);
	world.live--;
}

void host_freeze(struct host *host, bool frozen)
{
	if (host->health != (frozen ? ALIVE : FROZEN))
		return;
	trace(host, frozen ? "freezes" : "thaws");
	host->health = frozen ? FROZEN : ALIVE;
	for_each_model(model, host) {
		timer_cancel(&model->timer);
		if (!frozen && model->busy_until > host->frozen_at)
			model->busy_until += sim_now - host->frozen_at;
		model_wake(model, chance(KEEPER_NS));
	}
	host->frozen_at = sim_now;
	timer_cancel(&host->driver);
	timer_cancel(&host->main);
	host_ring(host);
	if (!frozen)
		timer_set(&host->main, sim_now + chance(KEEPER_NS));
}
