// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/param.h>

#include "sim/model.h"

static void unshelve(struct model *model, unsigned int place)
{
	model->shelved--;
	memmove(model->shelf + place, model->shelf + place + 1,
		(model->shelved - place) * sizeof(void *));
}

void model_retract(struct model *model, struct frame *frame)
{
	unsigned int place = 0;

	while (model->shelf[place] != frame)
		place++;
	unshelve(model, place);
	frame->where = IS_HERE;
	idmap_take(&model->expected, frame->id);
}

static bool shelve(struct model *model, struct frame *frame)
{
	if (frame->where != IS_HERE || frame->stage != UNSTARTED || frame == frame->strand->top)
		return false;
	model_link(model, frame->parent);
	model_recall(model, frame);
	if (frame->where != IS_HERE || !model_expect(model, frame))
		return false;
	frame->where = IS_OFFERED;
	model->shelf[model->shelved++] = frame;
	return true;
}

/* The oldest first: the child that its parent would join last, nearest the bottom. */
static unsigned int offer_from(struct model *model, struct strand *strand, unsigned int count)
{
	unsigned int offered = 0;

	for (struct frame *frame = &strand->bottom; frame && frame_child(frame);
	     frame = frame_child(frame)) {
		for (unsigned int i = frame->body.in_turn ? 0 : frame->body.count;
		     i-- > frame->joined && offered < count && model->shelved < SHELF_SIZE;)
			offered += shelve(model, &frame->children[i]);
	}
	return offered;
}

static unsigned int offer_some(struct model *model, unsigned int count)
{
	unsigned int offered = 0;
	struct strand *strand;

	TAILQ_FOREACH(strand, &model->strands, link)
		if (strand != model->running)
			offered += offer_from(model, strand, count - offered);
	return offered + (model->running ? offer_from(model, model->running, count - offered) : 0);
}

void models_rouse(struct host *host)
{
	for_each_model(model, host)
		if (model->starving)
			model_wake(model, WAKE_NS);
}

void model_feed(struct model *model)
{
	unsigned int sleepers = 0;

	for_each_model(other, model->host)
		sleepers += other->starving;
	offer_some(model, MAX(2, sleepers + 1));
	if (!model->shelved)
		return;
	model->hungry = false;
	models_rouse(model->host);
	if (model->host->wanted)
		host_ring(model->host);
}

void model_beg(struct model *model)
{
	if (!model->hungry && !model->starving)
		model_wake(model, KEEPER_NS);
	model->hungry = true;
}

bool model_rob(struct model *victim, uint32_t thief, struct booty *booty)
{
	struct frame *frame = victim->shelf[0];

	if (!victim->shelved)
		return false;
	unshelve(victim, 0);
	frame->thief = thief;
	frame->where = thief == WHO_ABROAD ? IS_WANTED : IS_TAKEN;
	*booty = frame_booty(frame, victim->who);
	return true;
}

bool model_steal(struct model *thief, struct booty *booty)
{
	struct host *host = thief->host;
	unsigned int workers = world.plan.workers;

	if (!thief->shelved)
		offer_some(thief, 1);
	if (model_rob(thief, thief->who, booty) || berths_claim(host, thief->who, booty))
		return true;
	for (unsigned int i = 1; i < workers; i++)
		if (model_rob(&host->workers[(seat_index(thief->who) + i) % workers], thief->who,
			      booty))
			return true;
	return false;
}
