// SPDX-License-Identifier: MIT
/* Whatever else happens, one member is spared: with no store, the job would be lost. */
#include <stdlib.h>
#include <sys/param.h>

#include "sim/model.h"

struct sequel {
	struct timer timer;
	void (*act)(struct host *host);
	struct host *host;
};

static struct {
	struct timer timer;
	unsigned int count;
	uint64_t over_at, heals_at;
} faults;

static void follow_up(struct timer *timer)
{
	struct sequel *sequel = container_of(timer, struct sequel, timer);

	sequel->act(sequel->host);
	free(sequel);
}

static void later(uint64_t ns, void (*act)(struct host *host), struct host *host)
{
	struct sequel *sequel = xalloc(sizeof(*sequel));

	*sequel = (struct sequel){ { follow_up, 0 }, act, host };
	timer_set(&sequel->timer, sim_now + ns);
	faults.over_at = MAX(faults.over_at, sim_now + ns);
}

static bool carries_on(const struct host *host)
{
	return is_live(host) && host->phase != KNOCKING && !host->told_to_leave;
}

static bool can_be_spared(const struct host *host)
{
	for (size_t i = 0; i < world.count && is_live(host); i++)
		if (world.hosts[i] != host && carries_on(world.hosts[i]))
			return true;
	return false;
}

static struct host *any_host(void)
{
	struct host *host;

	while (!is_live(host = world.hosts[chance(world.count)]))
		;
	return host;
}

/* The broker, or the heir of @host, as far as @host knows. */
static struct host *kin_of(struct host *host, bool heir)
{
	const struct endpoint *members;
	size_t count;

	host_enter(host);
	members = cluster_members(&count);
	for (size_t i = 0; i < count; i++)
		if (members[i].node == host->self.node)
			return host_at(&members[heir ? (i + 1) % count : 0].address);
	return host;
}

void fault_kill(struct host *host, bool silent)
{
	trace(host, silent ? "vanishes" : "is killed");
	world.outcome.killed += !world.outcome.took;
	host_end(host, silent ? VANISHED : EXITED);
}

static void kill_host(struct host *host)
{
	if (can_be_spared(host))
		fault_kill(host, chance(100) < world.plan.silent_percent);
}

static void kill_broker(struct host *host)
{
	kill_host(kin_of(host, false));
}

static void kill_pair(struct host *host)
{
	kill_host(kin_of(host, true));
	kill_host(host);
}

static void kill_twice(struct host *host)
{
	later(chance_between(WAKE_NS, 2 * world.plan.lease_ns), kill_host,
	      chance(3) ? kin_of(host, chance(2)) : any_host());
	kill_host(host);
}

static void kill_others(struct host *host)
{
	for (size_t i = 0; i < world.count; i++)
		if (world.hosts[i] != host)
			kill_host(world.hosts[i]);
}

/* Some come back on the machine and port of one that has ended. */
static void join(struct host *unused)
{
	const struct host *former = host_at(&world.hosts[chance(world.count)]->self.address);

	(void)unused;
	host_start(is_live(former) ? NULL : former);
}

static void churn(struct host *host)
{
	kill_host(host);
	join(NULL);
}

static void kill_worker(struct host *host)
{
	trace(host, "loses a worker");
	model_kill(&host->workers[chance(world.plan.workers)]);
}

static void leave(struct host *host)
{
	if (can_be_spared(host))
		program_leave(host);
}

/* From well within a lease until links have long been given up. */
static uint64_t outage(void)
{
	return chance_between(world.plan.lease_ns / 2, 12 * world.plan.lease_ns);
}

static void thaw(struct host *host)
{
	host_freeze(host, false);
}

static void freeze(struct host *host)
{
	host_freeze(host, true);
	later(outage(), thaw, host);
}

static void heal(struct host *host)
{
	if (sim_now < faults.heals_at)
		return;
	trace(host, "is back in touch");
	links_cut(false, false);
}

static void divide(struct host *host, bool both_ways)
{
	uint64_t share = chance(100), ns = outage();
	bool outward = chance(2);

	for (size_t i = 0; i < world.count; i++) {
		struct host *other = world.hosts[i];

		other->side = other == host || chance(100) < share;
		if (other->side && is_live(other))
			trace(other, "cannot %s", both_ways ? "talk" : outward ? "send" : "hear");
	}
	links_cut(both_ways || !outward, both_ways || outward);
	faults.heals_at = sim_now + ns;
	later(ns, heal, host);
}

static void split(struct host *host)
{
	divide(host, true);
}

static void split_one_way(struct host *host)
{
	divide(host, false);
}

static void schedule(void)
{
	if (faults.count < world.plan.nr_faults)
		timer_set(&faults.timer,
			  faults.count * world.plan.fault_gap_ns + chance(world.plan.fault_gap_ns));
	else
		world.calm_from = MAX(faults.over_at, sim_now);
}

static void strike(struct timer *timer)
{
	static void (*const acts[NR_FAULTS])(struct host * host) = {
		[FAULT_KILL] = kill_host,
		[FAULT_BROKER] = kill_broker,
		[FAULT_PAIR] = kill_pair,
		[FAULT_TWICE] = kill_twice,
		[FAULT_ALL_BUT_ONE] = kill_others,
		[FAULT_CHURN] = churn,
		[FAULT_WORKER] = kill_worker,
		[FAULT_JOIN] = join,
		[FAULT_LEAVE] = leave,
		[FAULT_FREEZE] = freeze,
		[FAULT_RESET] = links_reset,
		[FAULT_SPLIT] = split,
		[FAULT_ONE_WAY] = split_one_way,
	};
	enum fault fault;

	(void)timer;
	while (!(world.plan.faults >> (fault = chance(NR_FAULTS)) & 1))
		;
	acts[fault](any_host());
	faults.count++;
	schedule();
}

/* One fault falls in each gap, at any time of it. */
void faults_start(void)
{
	faults.timer.fire = strike;
	world.calm_from = NEVER_NS;
	schedule();
}
