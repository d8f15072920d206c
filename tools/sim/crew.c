// SPDX-License-Identifier: MIT
/* The model of lib/node/crew.c and exchange.c. */
#include <stdlib.h>

#include "recovery/hub.h"
#include "sim/model.h"

#define FORK_NS MSEC

struct model *model_named(const struct host *host, uint32_t who)
{
	struct model *model = &host->workers[seat_index(who) % world.plan.workers];

	return who && model->who == who ? model : NULL;
}

void models_reply(uint32_t worker, const struct message *message)
{
	struct model *model = model_named(world.here, worker);

	if (!model || model->dead)
		return;
	trace_message(world.here, "to worker", seat_index(worker), message);
	letter_add(&model->mail, message, NULL, 0);
	model_wake(model, model->busy_until > sim_now ? KEEPER_NS : WAKE_NS);
}

static void read_queue(struct model *model)
{
	for (struct letter *letter; (letter = letter_take(&model->queue)); free(letter)) {
		if (letter->message.kind >= MSG_ASK || letter->message.kind == FACT_STOLEN)
			trace_message(world.here, "from worker", seat_index(model->who),
				      &letter->message);
		hub_receive(model->who, &letter->message);
	}
}

void models_read(void)
{
	if (!world.here->working)
		return;
	for_each_model(model, world.here)
		read_queue(model);
}

static void bury(struct model *model)
{
	model_kill(model);
	read_queue(model);
	while (!STAILQ_EMPTY(&model->mail))
		free(letter_take(&model->mail));
}

static void replace(struct model *model)
{
	const struct fact_task *legacy;
	uint32_t dead = model->who;

	trace(world.here, "replaces worker %u", seat_index(dead));
	bury(model);
	world.here->deaths++;
	model_start(model, sim_now + FORK_NS);
	legacy = hub_death(dead, model->who);
	if (legacy) {
		model->first = booty_of(legacy);
		model->first.replay = true;
	}
	for_each_model(other, world.here)
		model_wake(other, KEEPER_NS);
}

void models_exchange(void)
{
	if (!world.here->working)
		return;
	models_read();
	/* After a fence, main starts all afresh. */
	for_each_model(model, world.here)
		if (model->dead && cluster.root)
			replace(model);
	hub_answer(hub_questions());
}

void models_hire(void)
{
	world.here->working = true;
	for_each_model(model, world.here)
		model_start(model, sim_now + FORK_NS);
}

void models_dismiss(void)
{
	if (!world.here->working)
		return;
	world.here->working = false;
	for_each_model(model, world.here)
		bury(model);
}
