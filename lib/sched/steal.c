// SPDX-License-Identifier: MIT
/* The thief's side of a steal, and an idle worker's sleep. */
#include <string.h>

#include "sched/worker.h"

#define SPIN_NS (50 * USEC)
#define CROWDED_SPIN_NS (5 * USEC)
#define SLEEP_NS SEC
#define BATCH_NS MSEC

/* The task that was taken last. */
static struct loot loot;

static unsigned int next_victim;

/* Never 0, and never another execution's. */
uint64_t stream_new(void)
{
	static uint64_t last;

	if (!last)
		last = random_u64() >> 1;
	return ++last;
}

static struct seat *pick_victim(void)
{
	struct seat *seat = &board.seats[next_victim++ % board.nr_seats];

	return seat == worker.seat ? &board.seats[next_victim++ % board.nr_seats] : seat;
}

static bool take_from(struct seat *seat)
{
	return shelf_take(&seat->shelf, worker.who, &loot);
}

static bool take_first(void)
{
	const struct fact_task *entry = worker.start.first;

	if (!entry)
		return false;
	worker.start.first = NULL;
	loot.offer = (struct offer){
		.id = entry->id,
		.parent = entry->parent,
		.task = task_named(entry->name),
		.replay = worker.start.first_ran_before,
	};
	loot.victim = 0;
	memcpy(loot.args, entry->args, loot.offer.task->args_size);
	return true;
}

/* The tasks of our own waiting fibers come first. */
static bool take(void)
{
	if (take_first() || take_from(worker.seat) || (offer(1) && take_from(worker.seat)))
		return true;
	if (board.dock && shelf_take(board.dock, worker.who, &loot))
		return true;
	for (unsigned int i = 1; i < board.nr_seats; i++)
		if (take_from(pick_victim()))
			return true;
	return false;
}

/*
 * One wake-up of the driver can serve several results for other nodes, and the request for more.
 * If the next task is long after all, the driver's tick finds them.
 */
static void ring_if_owed(bool batching)
{
	if (!worker.unrung_since || (batching && worker.now < worker.unrung_since + BATCH_NS))
		return;
	worker.unrung_since = 0;
	board_ring_driver();
}

static void run_loot(void)
{
	struct fiber *fiber = worker.fiber;
	struct filch__slot *slot = fiber->bottom;
	char space[result_size(loot.offer.task) + FILCH__ALIGN_MAX];
	void *result = align_value(space);
	uint32_t victim = loot.victim;
	struct holds arguments = { 0 };
	struct filch__frame *frame;

	deque_fill(slot, loot.offer.task, loot.args);
	filch__set_state(slot, NULL, FILCH__RUNNING);
	frame = frame_new(fiber, slot, NULL);
	frame->id = frame->scope = loot.offer.id;
	frame->above = loot.offer.parent;
	frame->replay = loot.offer.replay || idmap_get(worker.start.loose, frame->id);
	frame->depth = loot.offer.depth;
	frame->careful_until = loot.offer.careful_until;
	guess_suspect(frame);

	fiber->searched = slot;
	fiber->stream = stream_new();
	fiber->printed = fiber->work = fiber->covered = 0;
	fiber_set_busy(true);
	frame_begin(frame, worker.now);
	capture_begin(frame, false);
	frame->text_round = 0;
	post_task(frame, victim);
	/* Its victim holds these too, but may die. They are not the task's to release. */
	holds_take(&arguments, slot_args(slot), slot->task->args_size, (struct id){ 0 });

	run_careful(frame, result);
	if (board.verify)
		verify(frame, result);

	capture_collect(frame);
	mail_result(frame, result, victim);
	fiber_set_busy(false);
	filch__deque->running = NULL;
	frame_free(frame);
	holds_clear(&arguments);
	deque_trim(fiber);
}

void run_first(void)
{
	if (take_first())
		run_loot();
}

static bool has_docked(void)
{
	return board.dock && shelf_has_offers(board.dock);
}

static bool has_mail(void)
{
	return worker.seat->raised & RAISED_MAIL;
}

/* Returns whether there is something to take already. */
static bool beg(struct seat *seat)
{
	if (seat_has_offers(seat))
		return true;
	if (!__atomic_load_n(&seat->deque.hungry, __ATOMIC_SEQ_CST))
		seat_beg(seat);
	return false;
}

static bool spin(uint64_t until)
{
	do {
		if (has_mail() || has_docked() || beg(pick_victim()))
			return true;
		for (int i = 0; i < 4; i++)
			cpu_relax();
	} while (now_ns() < until);
	return false;
}

static bool beg_everywhere(void)
{
	for (unsigned int i = 1; i < board.nr_seats; i++)
		if (beg(pick_victim()))
			return true;
	return false;
}

/* Without the lock. Returns whether it slept. */
static bool rest(bool steals, uint64_t now, uint64_t limit)
{
	struct seat *seat = worker.seat;
	bool others = steals && board.nr_seats > 1, sleeps;
	uint32_t rung;

	if (others && spin(now + (board.crowded ? CROWDED_SPIN_NS : SPIN_NS)))
		return false;
	rung = seat->bell;
	seat_set_sleeping(seat, true);
	sleeps = !has_mail() && !(steals && has_docked()) && !(others && beg_everywhere());
	if (sleeps) {
		if (others)
			board_call_keepers();
		seat->settled = limit == SLEEP_NS;
		seat->starving = steals;
		if (steals && board.dock) {
			worker.unrung_since = 0;
			board_ring_driver();
		}
		bell_wait(&seat->bell, rung, limit);
		seat->settled = seat->starving = false;
	}
	seat_set_sleeping(seat, false);
	return sleeps;
}

void steal_loop(void)
{
	bool slept = false;

	next_victim = seat_index(worker.who) + 1;
	for (;;) {
		uint64_t limit, now = worker.now;
		bool steals, allowed;

		if (worker.seat->raised &&
		    (atomic_fetch_and(&worker.seat->raised, RAISED_STEAL) & RAISED_MAIL))
			mail_read();
		refresh_if_due();
		allowed =
			board.news->allowed == board.nr_seats || board_busy() < board.news->allowed;
		if (fiber_can_resume())
			ring_if_owed(false);
		if (allowed && fiber_resume())
			continue;
		steals = allowed && fiber_spare();
		if (steals && take()) {
			/* Where there was one task there may be more. */
			if (slept)
				board_wake(1);
			slept = false;
			ring_if_owed(!loot.victim);
			run_loot();
			continue;
		}
		if (allowed && !steals && worker.start.first)
			fatal("cannot map a stack for a worker: %m");
		worker.seat->out_of_stacks = allowed && !steals;
		limit = !allowed ? TICK_NS : worker.withheld ? STALL_NS : SLEEP_NS;
		if (!steals || board.nr_seats > 1)
			ring_if_owed(false);
		worker_unlock();
		slept = rest(steals, now, limit);
		worker_lock();
	}
}
