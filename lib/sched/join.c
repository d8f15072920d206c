// SPDX-License-Identifier: MIT
/* Where a task starts or ends off the hot path. */
#include <string.h>
#include <sys/param.h>

#include "sched/worker.h"

void run_careful(struct filch__frame *frame, void *result)
{
	struct filch__slot *slot = frame->slot, *next = filch__deque->top->next;

	if (is_doomed(frame))
		park(frame);
	if (frame->replay)
		mail_ask(frame);
	checkpoint_end(frame);
	/* Its first child, if it has one, will leave its mark here. */
	if (next)
		next->task = NULL;
	guess_begin(frame);
	worker_leave(frame);
	slot->task->careful(slot, result);
	worker_enter(slot);
	next = filch__deque->top->next;
	guess_end(frame, next && next->task);
	if (frame->suspect)
		post_question(MSG_SURVIVED, task_call_id(slot->task, slot_args(slot)));
}

static void wait_for(struct filch__frame *frame)
{
	struct fiber *fiber = worker.fiber;
	struct msg_wait wait = {
		.head = { MSG_WAIT, sizeof(wait) },
		.id = fiber->bottom->frame->id,
		.child = frame->id,
		.at = fiber->printed,
	};

	capture_post();
	if (!fiber->muted)
		post(&wait.head);
	fiber_wait(frame);
}

/* Get the result of a task that ran elsewhere or before. Returns false if it must run here. */
static bool fetch(struct filch__frame *frame, void *result)
{
	if (frame->where == OFFERED)
		offer_retract(frame);
	if (frame->where == HERE)
		return false;
	frame->seen_at = worker.now;
	frame->parent->child = frame;
	capture_collect(frame->parent);
	if (frame->where != BACK)
		wait_for(frame);
	if (frame->where == HERE)
		return false;
	memcpy(result, frame->result->value, result_size(frame->slot->task));
	frame_inherit(frame, frame->result);
	return true;
}

/* Returns the time that it took. */
static uint64_t run(struct filch__frame *frame, void *result, bool watched)
{
	bool quick;

	guess_suspect(frame);
	for (quick = guess_small(frame);; quick = false) {
		if (fetch(frame, result))
			return frame->result->work;
		capture_begin(frame, quick || watched || capture_bypassed() || board.verify);
		new_stretch();
		frame_begin(frame, worker.now);
		if (!quick) {
			run_careful(frame, result);
			break;
		}
		if (run_quick(frame, result))
			break;
	}
	if (board.verify)
		verify(frame, result);
	return save_if_due(frame, result);
}

static void finish(struct filch__frame *frame, const void *result, uint64_t work)
{
	const struct filch__task *task = frame->slot->task;
	struct filch__frame *parent = frame->parent;

	new_stretch();
	holds_take(&parent->holds, result, result_size(task), frame->id);
	parent->uses = id_union(parent->uses, id_union(frame->uses, task->kin->uses));

	/* It fades, or one preemption would keep a million later siblings careful. */
	parent->longest_child = MAX(parent->longest_child - parent->longest_child / 16, work + 1);
	frame_free(frame);
	worker_leave(parent);
}

EXPORT void filch__run_slot(struct filch__slot *slot, void *result)
{
	struct filch__frame *parent = worker_enter(slot_parent(slot));
	struct filch__frame *frame =
		slot->frame ? slot->frame : frame_new(worker.fiber, slot, parent);
	bool watched = worker.seat->watching && worker.watches;

	worker.watches -= watched;
	refresh_if_due();
	mail_recall(frame);
	finish(frame, result, run(frame, result, watched));
}

EXPORT void filch__returned(struct filch__slot *slot, void *result)
{
	struct filch__frame *frame = worker_enter(slot);

	finish(frame, result, save_if_due(frame, result));
}

EXPORT void filch__feed(void)
{
	struct filch__frame *running = worker_enter(filch__deque->running);

	/* This is no part of its step. */
	running->timing_step = false;
	if (filch__load(filch__deque->hungry))
		feed();
	worker_leave(running);
}

EXPORT void filch__bad_join(void)
{
	fatal("it joined a future twice, or one that it did not spawn");
}

static struct filch__slot *next_unjoined(struct filch__slot *slot)
{
	while (slot != filch__deque->top) {
		slot = slot->next;
		if (slot_state(slot) == FILCH__READY)
			return slot;
	}
	return NULL;
}

static void join_and_drop(struct filch__slot *parent, struct filch__slot *slot)
{
	char space[result_size(slot->task) + FILCH__ALIGN_MAX];

	filch__set_state(slot, parent, FILCH__RUNNING);
	filch__run_slot(slot, align_value(space));
	filch__set_state(slot, parent, FILCH__DONE);
}

EXPORT void filch__join_rest(struct filch__slot *parent, struct filch__slot *base)
{
	struct filch__slot *slot = next_unjoined(base);

	if (!slot)
		filch__bad_join();
	for (; slot; slot = next_unjoined(slot))
		join_and_drop(parent, slot);
	__atomic_store_n(&filch__deque->top, base, __ATOMIC_RELAXED);
}

void worker_call(struct filch__task *task, const void *args, void *result)
{
	struct filch__self self = { .slot = filch__deque->running, .deque = filch__deque };
	struct filch__slot *slot;

	if (!pthread_equal(pthread_self(), worker.thread))
		fatal("it called filch_run from a thread of its own");
	if (worker.quick) {
		filch__descend(&self, false);
		worker.quick->uses = id_union(worker.quick->uses, task->kin->uses);
		task->quick(args, result);
		return;
	}
	slot = filch__push(&self, task, args, task->args_size, task->args_align);
	filch__set_state(slot, self.slot, FILCH__RUNNING);
	filch__run_slot(slot, result);
	filch__pop(&self, slot, false);
}
