// SPDX-License-Identifier: MIT
/* Frames, and the ids of their tasks. Chains can be very long, so nothing here recurses. */

#include <stdlib.h>
#include <string.h>

#include "sched/worker.h"

/* Linked by their parent member. */
static struct filch__frame *unused;

static struct filch__frame *attach(struct fiber *fiber, struct filch__slot *slot)
{
	struct filch__frame *frame = unused;

	if (frame)
		unused = frame->parent;
	else
		frame = xrealloc(NULL, sizeof(*frame));
	*frame = (struct filch__frame){ .slot = slot, .fiber = fiber };
	__atomic_store_n(&slot->frame, frame, __ATOMIC_RELAXED);
	return frame;
}

static void adopt(struct filch__frame *frame, struct filch__frame *parent)
{
	const struct filch__task *task = frame->slot->task;

	if (!parent)
		return;
	frame->parent = parent;
	frame->depth = parent->depth + 1;
	frame->careful_until = parent->careful_until;
	frame->chain_cost =
		parent->chain_cost + fact_cost(task->args_size) + fact_cost(result_size(task));
}

struct filch__frame *frame_new(struct fiber *fiber, struct filch__slot *slot,
			       struct filch__frame *parent)
{
	struct filch__frame *frame = attach(fiber, slot);

	adopt(frame, parent);
	return frame;
}

void frame_begin(struct filch__frame *frame, uint64_t when)
{
	frame->seen_at = when;
	frame->seen_tick = board.news->ticks;
	frame->work_from = fiber_work(when);
	frame->covered_from = frame->fiber->covered;
	if (frame->parent) {
		frame->parent->child = frame;
		guess_saw_parent(frame->parent);
	}
}

struct filch__frame *frame_of(struct filch__slot *running)
{
	struct filch__frame *frame, *below = NULL;
	struct filch__slot *slot;
	bool ticked;

	if (running->frame)
		return running->frame;
	for (slot = running; !slot->frame; slot = slot_parent(slot)) {
		attach(worker.fiber, slot)->child = below;
		below = slot->frame;
	}
	/* No task has started since the tick went up, so these are at least as old. */
	ticked = worker.seat->raised & RAISED_TICK;
	for (frame = below; frame; frame = frame->child) {
		adopt(frame, slot_parent(frame->slot)->frame);
		frame_begin(frame, ticked ? worker.seat->tick_at : worker.now);
		frame->seen_tick -= ticked;
		capture_begin(frame, false);
	}
	return running->frame;
}

/* This is what the hub knew of a child that was not asked for this time. */
static void warn_of_padding(const struct fact_result *unused_result)
{
	static bool warned;
	const struct filch__task *task =
		unused_result->head.kind == FACT_RESULT ? task_named(unused_result->name) : NULL;

	if (warned || !task || !task_may_hide_padding(task))
		return;
	warned = true;
	say("a saved result of %s was not asked for again. If its arguments have padding, which this compiler cannot clear, memset() them first",
	    task->name);
}

void frame_inherit(struct filch__frame *frame, const struct fact_result *result)
{
	capture_splice(&result->output);
	frame->fiber->work += result->work;
	frame->fiber->covered += result->work;
	frame->uses = id_union(frame->uses, result->uses);
}

void frame_free(struct filch__frame *frame)
{
	void *known;

	deque_forget(frame->fiber, frame->slot);
	frame->slot->frame = NULL;
	if (frame->parent)
		frame->parent->child = NULL;
	if (frame->parent && frame->linked)
		frame->fiber->linked_cost = frame->parent->chain_cost;
	if (frame->alike.size)
		idmap_clear(&frame->alike);
	if (frame->known.size) {
		idmap_for_each(known, &frame->known) {
			warn_of_padding(known);
			mail_free(known);
		}
		idmap_clear(&frame->known);
	}
	if (frame->result)
		mail_free(frame->result);
	checkpoint_end(frame);
	if (holds_any(&frame->holds))
		holds_clear(&frame->holds);
	frame->parent = unused;
	unused = frame;
}

static void give_id(struct filch__frame *frame)
{
	struct filch__frame *parent = frame->parent;
	struct id call = task_call_id(frame->slot->task, slot_args(frame->slot));
	uintptr_t before = (uintptr_t)idmap_get(&parent->alike, call);
	struct id parts[] = { parent->scope, call, { before, 0 } };

	idmap_put(&parent->alike, call, (void *)(before + 1));
	frame->above = parent->scope;
	frame->id = frame->scope = id_of(parts, sizeof(parts));
}

/* An ancestor is running, and so is its parent's child. */
void frame_identify(struct filch__frame *frame)
{
	struct filch__frame *up;

	if (!id_is_none(frame->id))
		return;
	for (up = frame->parent; id_is_none(up->id); up = up->parent)
		;
	while (up != frame->parent) {
		up = up->child;
		give_id(up);
	}
	give_id(frame);
}

void frame_link(struct filch__frame *frame)
{
	struct filch__frame *up = frame;

	while (!up->linked)
		up = up->parent;
	while (up != frame) {
		up = up->child;
		frame_identify(up);
		post_task(up, 0);
	}
}

void post_task(struct filch__frame *frame, uint32_t victim)
{
	static union message_buffer buffer;
	const struct filch__task *task = frame->slot->task;
	bool stolen = !frame->parent;

	buffer.task = (struct fact_task){
		.head = { stolen ? FACT_STOLEN : FACT_LINK, sizeof(buffer.task) + task->args_size },
		.id = frame->id,
		.parent = frame->above,
		.name = task->kin->name,
		.stream = frame->fiber->stream,
		.thief = worker.who,
		.victim = victim,
	};
	memcpy(buffer.task.args, slot_args(frame->slot), task->args_size);
	post(&buffer.head);
	frame->linked = true;
	frame->fiber->linked_cost = frame->chain_cost;
}
