// SPDX-License-Identifier: MIT
/* Times are seconds, and sizes megabytes. */
#include "replicas_model.h"

#include <math.h>

#include "examples/random.h"
#include "store/placement.h"

#define WORK 3600.0
#define REPAIR_MEAN 300.0
#define WANTED 0.999
#define DISK_RATE 200.0
#define LINK_RATE 125.0
#define ACCESSES_A_MB 16
/* Of its link, what a process takes if none of its messages are local. */
#define MESSAGES_SHARE 0.04
#define LOOKS 100
/* In process-hours, for a store of cost 1. */
#define FEE_A_MB 1e-5
#define SERVER_WATTS 200.0
#define JOULES_A_MB 0.1
#define NEVER INFINITY

struct stream {
	uint64_t seed, drawn;
};

struct store {
	double rate, cost; /* failures a second; its price */
	double busy;	   /* the share of the disk that others use */
	double free_at, written;
	bool up;
	double changes_at;
	struct stream fate;
};

/* A server's processes, their mediator and its link. */
struct server {
	double size, link_rate, link_free_at, latency[SERVERS];
	double wakes_at, stopped_at, waited;
	unsigned int taken;
	bool writing;
	/* When each store has, or will have, the latest checkpoint; and the one being written. */
	double has_at[SERVERS], gets_at[SERVERS];

	struct placement placement;
	bool chosen[SERVERS];
	int primary; /* -1 for none */
	double measured_at, seen_written[SERVERS], load[SERVERS];
};

struct world {
	const struct scene *scene;
	enum strategy strategy;
	double now, looks_at;
	struct store stores[SERVERS];
	struct server servers[SERVERS];
	struct stream choices, strikes;
	double fees, copies, readable, looked_at;
};

static double uniform(struct stream *stream, double least, double most)
{
	return least + (most - least) * random_fraction(stream->seed, stream->drawn++);
}

static double exponential(struct stream *stream, double mean)
{
	return -log(uniform(stream, 0, 1)) * mean;
}

static struct stream branch(struct stream *stream)
{
	return (struct stream){ random_at(stream->seed, stream->drawn++), 0 };
}

/* Draw a store by its weight, and take that away. -1 if none has any. */
static int draw(struct stream *stream, double weights[SERVERS])
{
	double total = 0, at;
	int drawn = -1;

	for (int i = 0; i < SERVERS; i++)
		total += weights[i];
	at = uniform(stream, 0, total);
	for (int i = 0; i < SERVERS && at > 0; i++) {
		drawn = weights[i] ? i : drawn;
		at -= weights[i];
	}
	if (drawn >= 0)
		weights[drawn] = 0;
	return drawn;
}

static double uptime(struct store *store)
{
	return store->rate ? exponential(&store->fate, 1 / store->rate) : NEVER;
}

static void make_stores(struct world *world, struct stream *stream)
{
	double total = 0;

	for (struct store *store = world->stores; store < world->stores + SERVERS; store++) {
		store->rate = pow(10, uniform(stream, 0, 1));
		store->cost = uniform(stream, 1, 4);
		store->busy = uniform(stream, 0, 0.6);
		store->fate = branch(stream);
		store->up = true;
		total += store->rate;
	}
	for (struct store *store = world->stores; store < world->stores + SERVERS; store++) {
		store->rate *= world->scene->failures / WORK / total;
		store->changes_at = uptime(store);
	}
}

static void make_server(struct world *world, int at, struct stream *stream)
{
	const struct scene *scene = world->scene;
	struct server *server = &world->servers[at];
	double processes = floor((scene->processes + at) / SERVERS);

	server->size = processes * scene->megabytes;
	server->link_rate = LINK_RATE * (1 - processes * MESSAGES_SHARE * (1 - scene->local / 100));
	server->wakes_at = uniform(stream, 0, WORK / scene->checkpoints);
	server->primary = -1;
	for (int i = 0; i < SERVERS; i++) {
		server->latency[i] = i == at ? 1e-4 : uniform(stream, 5e-4, 5e-3);
		server->has_at[i] = server->gets_at[i] = NEVER;
		server->load[i] = world->stores[i].busy * DISK_RATE * ACCESSES_A_MB;
	}
}

/* Queue a checkpoint of @size at the sender's link and at the disk. Returns when it is there. */
static double transfer(struct world *world, int from, int to, double size)
{
	struct server *sender = &world->servers[from];
	struct store *store = &world->stores[to];

	store->free_at = fmax(store->free_at, world->now) + size / (DISK_RATE * (1 - store->busy));
	store->written += size;
	world->fees += size * store->cost * FEE_A_MB;
	world->copies++;
	if (from == to)
		return store->free_at + sender->latency[to];
	sender->link_free_at = fmax(sender->link_free_at, world->now) + size / sender->link_rate;
	return fmax(store->free_at, sender->link_free_at) + sender->latency[to];
}

/* As a disk's counters would show it: the mediator's own writes count too. */
static void measure(const struct world *world, struct server *server)
{
	for (int i = 0; i < SERVERS; i++) {
		const struct store *store = &world->stores[i];
		double rate = (store->written - server->seen_written[i]) /
			      (world->now - server->measured_at);

		server->load[i] = fmin(store->busy * DISK_RATE + rate, DISK_RATE) * ACCESSES_A_MB;
		server->seen_written[i] = store->written;
	}
	server->measured_at = world->now;
}

static enum holding holding(const struct world *world, const struct server *server, int at)
{
	bool whole = server->has_at[at] <= world->now;

	if (!server->chosen[at])
		return whole ? HOLDS_SURPLUS : HOLDS_NOTHING;
	if (at == server->primary)
		return HOLDS_PRIMARY;
	return whole ? HOLDS_SHADOW : HOLDS_PART;
}

static void ask_placement(const struct world *world, struct server *server)
{
	struct candidate stores[SERVERS];

	for (int i = 0; i < SERVERS; i++)
		stores[i] = (struct candidate){
			.p = 1 / (1 + world->stores[i].rate * REPAIR_MEAN),
			.cost = world->stores[i].cost,
			.load = server->load[i],
			.latency_ns = (uint64_t)(server->latency[i] * SEC),
			.domain = i,
			.node = i + 1,
			.up = world->stores[i].up,
			.holds = holding(world, server, i),
		};
	placement_choose(&server->placement, WANTED, stores, SERVERS);
}

/* Keep up to @count of the chosen stores, and draw the rest. */
static void choose_at_random(struct world *world, struct server *server, unsigned int count)
{
	unsigned int kept = server->primary >= 0;
	double weights[SERVERS];

	for (int i = 0; i < SERVERS; i++) {
		if (server->chosen[i] && i != server->primary)
			server->chosen[i] = kept < count && ++kept;
		if (server->chosen[i] && server->primary < 0)
			server->primary = i;
		weights[i] = world->stores[i].up && !server->chosen[i];
	}
	for (int at; kept < count && (at = draw(&world->choices, weights)) >= 0; kept++) {
		server->chosen[at] = true;
		server->primary = server->primary < 0 ? at : server->primary;
	}
}

static int most_reliable(const struct world *world)
{
	int best = 0;

	for (int i = 1; i < SERVERS; i++)
		best = world->stores[i].rate < world->stores[best].rate ? i : best;
	return best;
}

static void choose_none(struct server *server)
{
	for (int i = 0; i < SERVERS; i++)
		server->chosen[i] = false;
	server->primary = -1;
}

static bool is_adaptive(const struct world *world)
{
	return world->strategy == ARS || world->strategy == BLIND;
}

static void choose(struct world *world, struct server *server)
{
	const struct placement *placement = &server->placement;

	if (is_adaptive(world))
		ask_placement(world, server);
	if (world->strategy == BLIND) {
		choose_at_random(world, server, placement->count);
		return;
	}
	choose_none(server);
	if (world->strategy == KRS) {
		choose_at_random(world, server, RANDOM_STORES);
	} else if (world->strategy == CCS) {
		server->chosen[most_reliable(world)] = world->stores[most_reliable(world)].up;
	} else if (placement->count) {
		for (unsigned int i = 0; i < placement->count; i++)
			server->chosen[placement->replica[i]] = true;
		server->primary = (int)placement->replica[0];
	}
}

/* The processes stand still until the last of these writes has ended. */
static void write_checkpoint(struct world *world, int at)
{
	struct server *server = &world->servers[at];

	choose(world, server);
	server->wakes_at = world->now;
	for (int i = 0; i < SERVERS; i++) {
		if (!server->chosen[i] || (is_adaptive(world) && i != server->primary))
			continue;
		server->gets_at[i] = transfer(world, at, i, server->size);
		server->wakes_at = fmax(server->wakes_at, server->gets_at[i]);
	}
}

/* Shadows and repairs are copied from a store that has the checkpoint: the primary if it does. */
static void copy_checkpoint(struct world *world, struct server *server)
{
	int from = -1;

	for (int i = 0; i < SERVERS; i++)
		if (server->has_at[i] <= world->now && (from < 0 || i == server->primary))
			from = i;
	for (int i = 0; from >= 0 && i < SERVERS; i++)
		if (server->chosen[i] && server->has_at[i] == NEVER)
			server->has_at[i] = transfer(world, from, i, server->size);
}

static void wake(struct world *world, int at)
{
	struct server *server = &world->servers[at];

	server->writing = !server->writing;
	if (server->writing) {
		server->stopped_at = world->now;
		measure(world, server);
		write_checkpoint(world, at);
		return;
	}
	for (int i = 0; i < SERVERS; i++) {
		server->has_at[i] = server->gets_at[i];
		server->gets_at[i] = NEVER;
	}
	if (is_adaptive(world))
		copy_checkpoint(world, server);
	server->waited += world->now - server->stopped_at;
	server->wakes_at = ++server->taken < world->scene->checkpoints ?
				   world->now + WORK / world->scene->checkpoints :
				   NEVER;
}

/* A copy that is under way needs a whole one to read from. */
static void lose(const struct world *world, struct server *server, int at)
{
	bool survives = false;

	server->has_at[at] = server->gets_at[at] = NEVER;
	server->chosen[at] = false;
	server->primary = server->primary == at ? -1 : server->primary;
	for (int i = 0; i < SERVERS; i++)
		survives |= server->has_at[i] <= world->now;
	for (int i = 0; i < SERVERS && !survives; i++)
		server->has_at[i] = NEVER;
}

static bool is_arriving(const struct server *server)
{
	for (int i = 0; i < SERVERS; i++)
		if (server->gets_at[i] != NEVER)
			return true;
	return false;
}

static void change(struct world *world, int at)
{
	struct store *store = &world->stores[at];

	store->up = !store->up;
	store->free_at = world->now;
	store->changes_at += store->up ? uptime(store) : exponential(&store->fate, REPAIR_MEAN);
	for (int i = 0; i < SERVERS; i++) {
		struct server *server = &world->servers[i];

		if (!store->up)
			lose(world, server, at);
		if (server->writing && !is_arriving(server)) {
			write_checkpoint(world, i);
		} else if (is_adaptive(world) && server->taken && server->wakes_at != NEVER) {
			choose(world, server);
			copy_checkpoint(world, server);
		}
	}
}

/* Suppose that more stores failed now, the frailer ones sooner. The run goes on unharmed. */
static void look(struct world *world)
{
	double weights[SERVERS];

	for (int i = 0; i < SERVERS; i++)
		weights[i] = world->stores[i].up ? world->stores[i].rate ?: 1 : 0;
	for (int d = 0; d < world->scene->struck; d++)
		draw(&world->strikes, weights);
	for (struct server *server = world->servers; server < world->servers + SERVERS; server++) {
		bool readable = false;

		if (!server->taken || server->wakes_at == NEVER)
			continue;
		for (int i = 0; i < SERVERS; i++)
			readable |= weights[i] && server->has_at[i] <= world->now;
		world->readable += readable;
		world->looked_at++;
	}
	world->looks_at += exponential(&world->strikes, WORK / LOOKS);
}

/* Returns false once every server has taken its last checkpoint. */
static bool step(struct world *world)
{
	int server = 0, store = 0;

	for (int i = 1; i < SERVERS; i++) {
		server = world->servers[i].wakes_at < world->servers[server].wakes_at ? i : server;
		store = world->stores[i].changes_at < world->stores[store].changes_at ? i : store;
	}
	if (world->servers[server].wakes_at == NEVER)
		return false;
	world->now = fmin(world->servers[server].wakes_at,
			  fmin(world->stores[store].changes_at, world->looks_at));
	if (world->now == world->servers[server].wakes_at)
		wake(world, server);
	else if (world->now == world->looks_at)
		look(world);
	else
		change(world, store);
	return true;
}

void replicas_simulate(const struct scene *scene, enum strategy strategy, uint64_t seed,
		       double measures[MEASURES])
{
	struct world world = { .scene = scene, .strategy = strategy };
	struct stream stream = { random_at(seed, 0), 0 };
	double longer = 0, written = 0, cost, energy;

	world.choices = branch(&stream);
	world.strikes = branch(&stream);
	make_stores(&world, &stream);
	for (int i = 0; i < SERVERS; i++)
		make_server(&world, i, &stream);
	while (step(&world))
		continue;
	for (int i = 0; i < SERVERS; i++) {
		longer = fmax(longer, world.servers[i].waited / WORK);
		written += world.stores[i].written;
	}
	cost = longer + world.fees / (scene->processes * WORK / 3600);
	energy = longer + written * JOULES_A_MB / (SERVERS * SERVER_WATTS * WORK);
	measures[OVERHEAD] = 1 + longer;
	measures[AVAILABILITY] = 100 * world.readable / world.looked_at;
	measures[VIOLATION] = 100 * (cost + energy) / 2;
	measures[COPIES] = world.copies / (SERVERS * scene->checkpoints);
}
