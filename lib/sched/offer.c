// SPDX-License-Identifier: MIT
/* The victim's side of a steal: which tasks go on its shelf, and who took them. */
#include <sys/param.h>

#include "sched/worker.h"

/* After this many tiny tasks in a row, a parent's children are left to it while it gets on. */
#define CRUMBS_MAX 64
#define BEYOND_SHARE 16

static struct filch__frame *shelved[SHELF_SIZE];

static void note_claim(int place, uint64_t claim)
{
	struct filch__frame *frame = shelved[place];

	frame->where = TAKEN;
	frame->thief = (uint32_t)(claim >> 32);
	shelved[place] = NULL;
	atomic_store_explicit(&worker.seat->shelf.words[place], 0, memory_order_relaxed);
	mail_check_thief(frame);
}

void offer_collect(void)
{
	for (int place = 0; place < SHELF_SIZE; place++) {
		uint64_t word = shelved[place] ? worker.seat->shelf.words[place] : 1;

		if (!is_ticket(word))
			note_claim(place, word);
	}
}

void offer_retract(struct filch__frame *frame)
{
	int place = 0;
	uint64_t word;

	while (shelved[place] != frame)
		place++;
	word = atomic_exchange(&worker.seat->shelf.words[place], 0);
	if (!is_ticket(word)) {
		note_claim(place, word);
		return;
	}
	shelved[place] = NULL;
	frame->where = HERE;
	mail_cancel(frame);
}

/* Returns false if the task turns out to be done, or to be running somewhere. */
static bool shelve(struct filch__frame *frame, int place)
{
	struct offer offer;

	frame_link(frame->parent);
	frame_identify(frame);
	mail_recall(frame);
	if (frame->where != HERE || !mail_expect(frame))
		return false;
	offer = (struct offer){
		.id = frame->id,
		.parent = frame->above,
		.task = frame->slot->task,
		.args = slot_args(frame->slot),
		.replay = frame->replay,
		.depth = frame->depth,
		.careful_until = frame->careful_until,
	};
	frame->where = OFFERED;
	shelved[place] = frame;
	shelf_put(&worker.seat->shelf, place, &offer, worker.who);
	return true;
}

static int free_place(void)
{
	for (int place = 0; place < SHELF_SIZE; place++)
		if (!shelved[place])
			return place;
	return -1;
}

static bool shelve_slot(struct fiber *fiber, struct filch__slot *slot)
{
	struct filch__frame *parent = frame_of(slot_parent(slot));

	return shelve(slot->frame ? slot->frame : frame_new(fiber, slot, parent), free_place());
}

static bool stalled(const struct filch__frame *parent)
{
	return parent->child && worker.now - parent->child->seen_at > STALL_NS;
}

/* This search has no memory, so it is kept to a share of the time. */
static struct filch__slot *beyond(struct fiber *fiber, struct filch__frame *parent)
{
	static uint64_t not_before;
	struct filch__slot *slot;
	uint64_t start = now_ns();

	if (start < not_before)
		return NULL;
	slot = deque_beyond(fiber, parent->slot);
	not_before = start + BEYOND_SHARE * (now_ns() - start);
	return slot;
}

static unsigned int offer_from(struct fiber *fiber, unsigned int count)
{
	unsigned int offered = 0;
	bool looked_beyond = false;

	while (offered < count && free_place() >= 0) {
		struct filch__slot *slot = deque_oldest(fiber), *larger;
		struct filch__frame *parent;

		if (!slot) {
			fiber_stock(fiber, false);
			break;
		}
		parent = frame_of(slot_parent(slot));
		if (parent->crumbs >= CRUMBS_MAX && !looked_beyond) {
			looked_beyond = true;
			larger = beyond(fiber, parent);
			offered += larger && shelve_slot(fiber, larger);
		} else if (parent->crumbs >= CRUMBS_MAX && !stalled(parent)) {
			worker.withheld = true;
			break;
		} else if (shelve_slot(fiber, slot)) {
			offered++;
		} else {
			fiber->searched = slot;
		}
	}
	return offered;
}

unsigned int offer(unsigned int count)
{
	struct fiber *fiber, *next;
	unsigned int offered = 0;

	offer_collect();
	worker.withheld = false;
	for (fiber = TAILQ_FIRST(&worker.stocked); fiber && offered < count; fiber = next) {
		next = TAILQ_NEXT(fiber, stock);
		offered += offer_from(fiber, count - offered);
	}
	if (worker.seat->busy_since)
		offered += offer_from(worker.fiber, count - offered);
	/*
	 * What hides in a wrong guess comes out when a thief runs it carefully. But if we finish it
	 * first, nobody keeps its blobs for the thief.
	 */
	if (offered < count && filch__overdue && worker.quick && worker.quick->where == HERE &&
	    !has_handles(slot_args(worker.quick->slot), worker.quick->slot->task->args_size) &&
	    free_place() >= 0)
		offered += shelve(worker.quick, free_place());
	return offered;
}

void feed(void)
{
	unsigned int offered =
		offer(MAX(2, MIN(board_sleepers() + board.news->stock + 1, SHELF_SIZE)));

	if (!offered && !worker.withheld && !seat_has_offers(worker.seat))
		return;
	/* A thief goes to sleep and then looks at this word; we do the reverse. */
	__atomic_store_n(&filch__deque->hungry, 0, __ATOMIC_SEQ_CST);
	if (offered || !worker.withheld)
		board_wake(MAX(offered, 1));
	if (board.news->wanted && seat_has_offers(worker.seat))
		board_ring_driver();
}
