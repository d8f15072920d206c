// SPDX-License-Identifier: MIT
#include "sim/model.h"

#include <stdlib.h>
#include <sys/param.h>

struct frame *frame_child(const struct frame *frame)
{
	return frame->stage == JOINING && frame->joined < frame->body.count ?
		       &frame->children[frame->joined] :
		       NULL;
}

static void frame_clear(struct frame *frame)
{
	void *word;

	idmap_for_each(word, &frame->known)
		free(word);
	idmap_clear(&frame->known);
	free(frame->children);
	frame->children = NULL;
}

static void strand_end(struct model *model, struct strand *strand)
{
	for (struct frame *frame = strand->top; frame; frame = frame->parent)
		frame_clear(frame);
	TAILQ_REMOVE(&model->strands, strand, link);
	free(strand);
	model->running = NULL;
}

static void strand_begin(struct model *model, const struct booty *booty)
{
	struct strand *strand = xalloc(sizeof(*strand));

	strand->bottom = (struct frame){ .task = booty->task,
					 .id = booty->id,
					 .above = booty->parent,
					 .strand = strand,
					 .depth = booty->depth,
					 .replay = booty->replay };
	strand->top = &strand->bottom;
	strand->victim = booty->victim;
	TAILQ_INSERT_TAIL(&model->strands, strand, link);
	model->running = strand;
	model_link(model, strand->top);
}

static void compute(struct model *model, struct frame *frame, uint64_t work)
{
	frame->work += work;
	frame->unsaved += work;
	model->piece = work;
	model->busy_until = sim_now + (uint64_t)((double)(work + model->debt) / model->host->speed);
	model->debt = 0;
}

static void spawn(struct frame *frame)
{
	if (frame->body.count)
		frame->children = xalloc(frame->body.count * sizeof(*frame));
	for (unsigned int i = 0; i < frame->body.count; i++) {
		struct frame *child = &frame->children[i];

		child->task = frame->body.children[i];
		child->id = task_id(frame->id, child->task);
		child->above = frame->id;
		child->parent = frame;
		child->strand = frame->strand;
		child->depth = frame->depth + 1;
	}
}

static void take_in(struct frame *frame, const struct frame *child)
{
	frame->value = tree_fold(frame->value, child->value);
	frame->work += child->work;
	frame->unsaved += child->unsaved;
	frame->joined++;
}

static void join(struct model *model, struct frame *child)
{
	model_recall(model, child);
	if (child->where == IS_OFFERED)
		model_retract(model, child);
	if (child->where == IS_HERE)
		model->running->top = child;
	else if (child->where == IS_BACK)
		take_in(child->parent, child);
	else
		model->running = NULL;
}

static void leave(struct model *model, struct frame *frame)
{
	if (world.lingering && id_equal(frame->above, anchor_of(world.plan.runs - 1))) {
		model->running = NULL;
		return;
	}
	model_returned(model, frame);
	if (!frame->parent) {
		strand_end(model, frame->strand);
		return;
	}
	frame_clear(frame);
	frame->strand->top = frame->parent;
	take_in(frame->parent, frame);
}

static void run_frame(struct model *model, struct frame *frame)
{
	switch (frame->stage) {
	case UNSTARTED:
		frame->stage = STARTING;
		frame->began_at = sim_now;
		if (frame->replay)
			model_ask(model, frame);
		break;
	case STARTING:
		frame->stage = SPAWNING;
		frame->value = frame->task.seed;
		tree_expand(&world.plan.tree, frame->task, &frame->body);
		trace(model->host, "begins %08x, child of %08x, of %lu leaves", short_id(frame->id),
		      short_id(frame->above), (unsigned long)frame->task.leaves);
		if (world.on_task)
			world.on_task(model->host, frame->task);
		compute(model, frame, frame->body.before);
		break;
	case SPAWNING:
		frame->stage = JOINING;
		spawn(frame);
		break;
	case JOINING:
		if (frame_child(frame)) {
			join(model, frame_child(frame));
			break;
		}
		frame->stage = RETURNING;
		compute(model, frame, frame->body.after);
		break;
	case RETURNING:
		leave(model, frame);
		break;
	}
}

static bool can_go_on(const struct strand *strand)
{
	const struct frame *child = frame_child(strand->top);

	return child ? child->where != IS_TAKEN && child->where != IS_WANTED : !world.lingering;
}

static bool find_work(struct model *model)
{
	struct booty booty = model->first;
	struct strand *strand;

	TAILQ_FOREACH(strand, &model->strands, link) {
		if (can_go_on(strand)) {
			model->running = strand;
			return true;
		}
	}
	model->first.id = (struct id){ 0 };
	if (id_is_none(booty.id) && !model_steal(model, &booty))
		return false;
	strand_begin(model, &booty);
	return true;
}

/* Returns false if it can only wait. */
static bool step(struct model *model)
{
	if (model_refresh(model))
		return true;
	if (model->running) {
		run_frame(model, model->running->top);
		return true;
	}
	if (find_work(model))
		return true;
	for_each_model(other, model->host)
		if (other != model)
			model_beg(other);
	model->starving = true;
	host_ring(model->host);
	return false;
}

static void work(struct timer *timer)
{
	struct model *model = container_of(timer, struct model, timer);

	model->starving = false;
	model_read(model);
	while (!model->dead && !model->asking && model->busy_until <= sim_now) {
		world.outcome.computed += model->piece;
		model->piece = 0;
		if (!step(model))
			return;
	}
	if (model->dead || model->asking)
		return;
	if (model->hungry)
		model_feed(model);
	timer_hasten(timer, model->busy_until);
}

void model_start(struct model *model, uint64_t when)
{
	unsigned int seat = model - model->host->workers;

	*model = (struct model){ .host = model->host,
				 .who = who_make(seat, model->incarnation),
				 .incarnation = model->incarnation + 1,
				 .timer.fire = work,
				 .busy_until = when,
				 .refreshes = model->host->refreshes,
				 .deaths = model->host->deaths };
	STAILQ_INIT(&model->queue);
	STAILQ_INIT(&model->mail);
	TAILQ_INIT(&model->strands);
	timer_set(&model->timer, when);
}

void model_wake(struct model *model, uint64_t after)
{
	if (!model->dead && model->host->health == ALIVE)
		timer_hasten(&model->timer, sim_now + after);
}

void model_kill(struct model *model)
{
	uint64_t now = model->host->health == FROZEN ? model->host->frozen_at : sim_now;
	double undone = (double)(MAX(model->busy_until, now) - now) * model->host->speed;

	if (model->dead)
		return;
	world.outcome.computed += model->piece - MIN(model->piece, (uint64_t)undone);
	model->dead = true;
	model->starving = false;
	model->shelved = 0;
	timer_cancel(&model->timer);
	for (struct strand *strand = TAILQ_FIRST(&model->strands), *next; strand; strand = next) {
		next = TAILQ_NEXT(strand, link);
		strand_end(model, strand);
	}
	idmap_clear(&model->expected);
	host_ring(model->host);
}
