// SPDX-License-Identifier: MIT
/* The model of lib/node/dock.c. */
#include <stdlib.h>

#include "recovery/hub.h"
#include "sim/model.h"

#define HOME_FIRST_NS (200 * USEC)

struct berth {
	struct booty booty;
	uint32_t thief; /* 0 while it is on offer */
	TAILQ_ENTRY(berth) link;
};

void berths_add(const struct cargo *cargo)
{
	struct berth *berth = xalloc(sizeof(*berth));

	berth->booty = booty_of(cargo->task);
	berth->booty.replay = cargo->replay;
	berth->booty.depth = cargo->depth;
	TAILQ_INSERT_TAIL(&world.here->dock, berth, link);
}

static void tend(bool all)
{
	struct host *host = world.here;

	for (struct berth *berth = TAILQ_FIRST(&host->dock), *next; berth; berth = next) {
		const struct entry *entry = hub_entry(berth->booty.id);

		next = TAILQ_NEXT(berth, link);
		if (all || !entry || entry->task->thief != WHO_DOCK) {
			TAILQ_REMOVE(&host->dock, berth, link);
			free(berth);
		} else if (!model_named(host, berth->thief)) {
			berth->thief = 0;
			models_rouse(host);
		}
	}
}

void berths_step(void)
{
	if (world.here->working)
		tend(false);
}

void berths_clear(void)
{
	tend(true);
}

static struct berth *on_offer(const struct host *host)
{
	struct berth *berth = TAILQ_FIRST(&host->dock);

	while (berth && berth->thief)
		berth = TAILQ_NEXT(berth, link);
	return berth;
}

bool berths_claim(struct host *host, uint32_t thief, struct booty *booty)
{
	struct berth *berth = on_offer(host);

	if (berth) {
		berth->thief = thief;
		*booty = berth->booty;
	}
	return berth;
}

static bool any_starves(void)
{
	for_each_model(model, world.here)
		if (model->starving && STAILQ_EMPTY(&model->mail))
			return true;
	return false;
}

static bool any_offers(void)
{
	for_each_model(model, world.here)
		if (model->shelved)
			return true;
	return on_offer(world.here);
}

uint64_t berths_hungry_from(void)
{
	struct host *host = world.here;
	bool busy = false;

	if (!host->working || host->fasts || !any_starves() || any_offers()) {
		host->hungry_since = 0;
		return NEVER_NS;
	}
	for_each_model(model, host)
		busy |= !!model->running;
	host->hungry_since = host->hungry_since ? host->hungry_since : sim_now;
	return host->hungry_since + (busy ? HOME_FIRST_NS : 0);
}

static bool take_any(struct booty *booty)
{
	unsigned int workers = world.plan.workers, first = chance(workers);

	if (berths_claim(world.here, WHO_ABROAD, booty))
		return true;
	for (unsigned int i = 0; i < workers; i++) {
		struct model *victim = &world.here->workers[(first + i) % workers];

		if (model_rob(victim, WHO_ABROAD, booty)) {
			model_beg(victim);
			return true;
		}
	}
	return false;
}

bool berths_take(struct cargo *cargo)
{
	static union task_fact fact;
	struct booty booty;

	berths_step();
	if (!world.here->working || any_starves() || !take_any(&booty))
		return false;
	*cargo = (struct cargo){ fact_of(&booty, &fact), booty.replay, booty.depth };
	return true;
}

void berths_want(bool wanted)
{
	world.here->wanted = wanted;
	if (!wanted || !world.here->working)
		return;
	for_each_model(model, world.here)
		model_beg(model);
}
