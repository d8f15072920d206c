// SPDX-License-Identifier: MIT
#include <string.h>

#include "sim/model.h"

/* What a fact costs its worker, and the default share of the time that saves may take. */
#define FACT_NS 600
#define BUDGET 0.01

const struct fact_task *fact_of(const struct booty *booty, union task_fact *space)
{
	space->fact = (struct fact_task){ .head = HEAD(FACT_STOLEN, space->bytes),
					  .id = booty->id,
					  .parent = booty->parent,
					  .victim = booty->victim };
	memcpy(space->bytes + sizeof(space->fact), &booty->task, sizeof(booty->task));
	return &space->fact;
}

struct booty booty_of(const struct fact_task *fact)
{
	struct booty booty = { .id = fact->id, .parent = fact->parent };

	if (fact->head.size != sizeof(union task_fact))
		sim_fail("node %u was given a task without its arguments", world.here->index);
	memcpy(&booty.task, fact->args, sizeof(booty.task));
	return booty;
}

struct booty frame_booty(const struct frame *frame, uint32_t victim)
{
	return (struct booty){ frame->task, frame->id,	   frame->above,
			       victim,	    frame->replay, frame->depth };
}

uint64_t result_value(const struct fact_result *result)
{
	uint64_t value;

	memcpy(&value, result->value, sizeof(value));
	return value;
}

static void post(struct model *model, const struct message *message, const void *body, size_t size)
{
	letter_add(&model->queue, message, body, size);
	model->debt += FACT_NS;
}

void model_question(struct model *model, enum message_kind kind, struct id id)
{
	post(model, &(struct note){ HEAD(kind, struct note), id }.head, NULL, 0);
	host_ring(model->host);
}

void model_link(struct model *model, struct frame *frame)
{
	struct booty booty = frame_booty(frame, frame->parent ? 0 : frame->strand->victim);
	union task_fact link;

	if (frame->linked)
		return;
	if (frame->parent)
		model_link(model, frame->parent);
	fact_of(&booty, &link);
	link.fact.head.kind = frame->parent ? FACT_LINK : FACT_STOLEN;
	link.fact.thief = model->who;
	link.fact.stream = model->who;
	post(model, &link.fact.head, NULL, 0);
	frame->linked = true;
}

static bool is_old(const struct frame *frame)
{
	return frame->began_at / TICK_NS != sim_now / TICK_NS;
}

static bool is_due(const struct frame *frame)
{
	uint64_t cost = FACT_NS;

	if (frame->linked || frame->replay)
		return true;
	for (const struct frame *up = frame->parent; !up->linked; up = up->parent)
		cost += 2 * FACT_NS;
	return (is_old(frame) || is_old(frame->parent)) &&
	       (double)frame->unsaved * BUDGET >= (double)cost;
}

void model_returned(struct model *model, struct frame *frame)
{
	struct fact_result result = { .head = { FACT_RESULT, sizeof(result) + sizeof(uint64_t) },
				      .id = frame->id,
				      .parent = frame->above,
				      .work = frame->work };
	struct model *victim = model_named(model->host, frame->strand->victim);

	if (!is_due(frame))
		return;
	if (frame->parent)
		model_link(model, frame->parent);
	post(model, &result.head, &frame->value, sizeof(frame->value));
	frame->unsaved = 0;
	if (frame->parent)
		return;
	if (victim) {
		letter_add(&victim->mail, &result.head, &frame->value, sizeof(frame->value));
		model_wake(victim, WAKE_NS);
	} else {
		host_ring(model->host);
	}
}
