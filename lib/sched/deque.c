// SPDX-License-Identifier: MIT
/*
 * A deque is a list of slots in the order of their making, with the free ones after the top.
 * Only the owner changes the list. The keeper reads it while the owner is held.
 */
#include <string.h>
#include <sys/param.h>

#include "pool/pool.h"
#include "sched/worker.h"

#define SLOTS_MAX (16 * MIB + 64 * KIB)
#define SLOTS_KEPT 64
#define GROWTH_MAX 256

static struct {
	char *next, *end; /* what is left of the newest chunk */
	struct filch__slot *spare;
	size_t nr_slots;
} stock;

static void *carve(size_t size)
{
	if ((size_t)(stock.end - stock.next) < size) {
		stock.next = pool_take(worker.who);
		if (!stock.next)
			fatal("no shared memory is left for tasks that are spawned and not joined");
		stock.end = stock.next + CHUNK_SIZE;
	}
	stock.next += size;
	return stock.next - size;
}

static struct filch__slot *slot_new(void)
{
	struct filch__slot *slot = stock.spare;

	if (slot) {
		stock.spare = slot->next;
		return slot;
	}
	if (++stock.nr_slots > SLOTS_MAX)
		fatal("more than 16M futures are spawned and not joined; join some on the way, or "
		      "spawn them as a tree");
	slot = carve(sizeof(*slot));
	*slot = (struct filch__slot){ 0 };
	return slot;
}

static void insert_after(struct fiber *fiber, struct filch__slot *at, struct filch__slot *slot)
{
	slot->prev = at;
	slot->next = at->next;
	if (at->next)
		at->next->prev = slot;
	else
		fiber->last = slot;
	at->next = slot;
}

static struct filch__slot *top_of(const struct fiber *fiber)
{
	return fiber == worker.fiber ? __atomic_load_n(&filch__deque->top, __ATOMIC_ACQUIRE) :
				       fiber->top;
}

/*
 * Free @slot, which is below the top, if it is a hole. The last of a run of siblings stays:
 * the running sibling has it as its base.
 */
static void sweep_one(struct fiber *fiber, struct filch__slot *slot)
{
	if (worker.keeping || slot_state(slot) != FILCH__DONE ||
	    slot_parent(slot) != slot_parent(slot->next))
		return;
	slot->prev->next = slot->next;
	slot->next->prev = slot->prev;
	insert_after(fiber, fiber->last, slot);
}

static void sweep(struct fiber *fiber)
{
	struct filch__slot *top = top_of(fiber), *next;

	for (struct filch__slot *slot = fiber->bottom; slot != top; slot = next) {
		next = slot->next;
		sweep_one(fiber, slot);
	}
}

static void extend(struct fiber *fiber)
{
	size_t count = MIN(fiber->nr_slots + 4, GROWTH_MAX);

	/* Each sweep is paid for by the growth since the last. */
	if (fiber->nr_slots >= fiber->sweep_at) {
		size_t freed = 0;

		sweep(fiber);
		for (const struct filch__slot *slot = top_of(fiber); slot->next; slot = slot->next)
			freed++;
		if (2 * freed > fiber->nr_slots)
			return;
		fiber->sweep_at = 2 * fiber->nr_slots;
	}
	fiber->nr_slots += count;
	while (count--)
		insert_after(fiber, fiber->last, slot_new());
}

/* A slot keeps its room. Sizes double, so what is left behind is less than what is used. */
static void make_room(struct filch__slot *slot, size_t size)
{
	size_t room = FILCH__ALIGN_MAX;

	if (!size || (slot->room && slot->room->size >= size))
		return;
	while (room < size)
		room *= 2;
	slot->room = carve(offsetof(struct filch__room, args) + room);
	slot->room->size = room;
}

EXPORT struct filch__slot *filch__grow(size_t room)
{
	struct filch__slot *top = filch__deque->top;

	pthread_mutex_lock(&worker.lock);
	if (!top->next)
		extend(worker.fiber);
	make_room(top->next, room);
	worker_unlock();
	return top->next;
}

void deque_reset(void)
{
	memset(&stock, 0, sizeof(stock));
}

void deque_open(struct fiber *fiber)
{
	fiber->bottom = fiber->last = fiber->top = fiber->searched = slot_new();
	fiber->bottom->next = NULL;
	fiber->nr_slots = 1;
	fiber->sweep_at = SLOTS_KEPT;
}

/* Its task has ended: let other fibers have most of its slots. */
void deque_trim(struct fiber *fiber)
{
	struct filch__slot *kept = fiber->bottom;

	if (fiber->nr_slots <= 2 * SLOTS_KEPT)
		return;
	for (int i = 1; i < SLOTS_KEPT; i++)
		kept = kept->next;
	fiber->last->next = stock.spare;
	stock.spare = kept->next;
	kept->next = NULL;
	fiber->last = kept;
	fiber->nr_slots = fiber->sweep_at = SLOTS_KEPT;
}

void deque_fill(struct filch__slot *slot, struct filch__task *task, const void *args)
{
	if (!filch__fits(task->args_size, task->args_align))
		make_room(slot, task->args_size);
	slot->task = task;
	memcpy(slot_args(slot), args, task->args_size);
}

static bool may_offer(const struct filch__slot *slot)
{
	const struct filch__frame *frame = slot->frame;

	return slot_state(slot) == FILCH__READY && (!frame || frame->where == HERE);
}

struct filch__slot *deque_oldest(struct fiber *fiber)
{
	struct filch__slot *top = top_of(fiber), *slot = fiber->searched;

	while (slot != top) {
		struct filch__slot *passed = slot;

		slot = slot->next;
		sweep_one(fiber, passed);
		if (may_offer(slot))
			return slot;
		if (slot->frame)
			fiber->searched = slot;
	}
	return NULL;
}

struct filch__slot *deque_beyond(struct fiber *fiber, struct filch__slot *parent)
{
	struct filch__slot *oldest = NULL;

	for (struct filch__slot *slot = top_of(fiber);
	     slot != fiber->bottom && slot_parent(slot) != parent; slot = slot->prev)
		if (may_offer(slot))
			oldest = slot;
	return oldest;
}

void deque_forget(struct fiber *fiber, struct filch__slot *slot)
{
	struct filch__slot *at = slot->prev;

	if (fiber->searched != slot || slot == fiber->bottom)
		return;
	while (!at->frame) {
		at = at->prev;
		sweep_one(fiber, at->next);
	}
	fiber->searched = at;
}
