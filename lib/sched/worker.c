// SPDX-License-Identifier: MIT
/* A worker's start, and the way into and out of the runtime. */
#include "sched/worker.h"

#include <filch/long.h>
#include <unistd.h>

/* Watching a child costs about this much. A quarter of the budget goes to it. */
#define WATCH_NS 300
#define WATCH_SHARE 0.25

struct worker worker = { .lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP };

/* For --serial: where filch_finish() and a failure land. */
static jmp_buf halted;

bool in_worker(void)
{
	return worker.who;
}

void worker_lock(void)
{
	pthread_mutex_lock(&worker.lock);
	worker.now = now_ns();
}

void worker_unlock(void)
{
	pthread_mutex_unlock(&worker.lock);
}

uint64_t post(const struct message *message)
{
	struct ring *queue = &worker.seat->queue;
	uint64_t at = queue->head, half = RING_SIZE / 2;

	/* The driver waits for no disk, so this is short. */
	while (!ring_put(queue, message, message->size)) {
		board_ring_driver();
		usleep(50);
	}
	if (at / half != queue->head / half)
		board_ring_driver();
	return at;
}

void post_question(enum message_kind kind, struct id id)
{
	post(&(struct note){ { kind, sizeof(struct note) }, id }.head);
}

void worker_send(const struct message *message)
{
	bool held_already;

	/* A child that a task forked has no part in the queue. */
	if (getpid() != worker.owner)
		return;
	held_already = pthread_mutex_lock(&worker.lock);
	post(message);
	if (!held_already)
		worker_unlock();
}

static void renew_watches(void)
{
	worker.watches = (unsigned int)(board.overhead * WATCH_SHARE * TICK_NS / WATCH_NS);
}

struct filch__frame *worker_enter(struct filch__slot *running)
{
	pthread_mutex_lock(&worker.lock);
	return worker_enter_locked(running);
}

struct filch__frame *worker_enter_locked(struct filch__slot *running)
{
	struct filch__frame *frame;
	uint32_t raised;

	worker.now = now_ns();
	/* First, since a frame made now must know of a tick that is still up. */
	frame = frame_of(running);
	raised = worker.seat->raised ? atomic_exchange(&worker.seat->raised, 0) : 0;
	if (capture_pending() || (raised & RAISED_TICK))
		capture_collect(frame);
	if (raised & RAISED_TICK) {
		capture_post();
		renew_watches();
	}
	if (raised & RAISED_MAIL)
		mail_read();
	if ((raised & RAISED_STEAL) || (raised && filch__load(filch__deque->hungry)))
		feed();
	return frame;
}

struct filch__frame *worker_enter_careful(void)
{
	if (!pthread_equal(pthread_self(), worker.thread))
		fatal("it called filch from a thread of its own");
	if (worker.quick)
		filch__give_up();
	return worker_enter(filch__deque->running);
}

void worker_flush(void)
{
	struct filch__frame *frame = worker_enter_careful();

	capture_collect(frame);
	capture_post();
	fflush(NULL);
	worker_leave(frame);
}

void worker_effect(void)
{
	struct filch__frame *frame = worker_enter_careful();

	frame->effect = true;
	worker_leave(frame);
}

void worker_leave(struct filch__frame *running)
{
	bool long_lived = !running->parent || frame_is_old(running);

	worker.seat->watching = running->known.count || running->holds.blobs.count ||
				any_doomed() || (worker.watches && long_lived);
	atomic_store_explicit(&worker.seat->owes_state, checkpoint_owed(running),
			      memory_order_relaxed);
	filch__deque->running = running->slot;
	worker_unlock();
}

static void take_seat(const struct worker_start *start)
{
	worker.start = *start;
	worker.who = start->who;
	worker.seat = seat_of(start->who);
	worker.owner = getpid();
	worker.thread = pthread_self();
	pthread_getcpuclockid(worker.thread, &worker.owner_clock);
	TAILQ_INIT(&worker.stocked);
	filch__deque = &worker.seat->deque;
	filch__deque->hungry = board.nr_seats > 1 || board.dock;
	worker.refreshes = board.news->refreshes;
	renew_watches();
	mail_start();
	worker_lock();
}

void worker_main(const struct worker_start *start)
{
	take_seat(start);
	pthread_mutex_lock(&worker.seat->alive[0]);
	start->settle();
	crash_start();
	capture_start();
	guess_start();
	keeper_start();
	fiber_start();
}

void worker_serial(const struct worker_start *start)
{
	static struct fiber fiber;

	take_seat(start);
	fiber = (struct fiber){ 0 };
	deque_reset();
	deque_open(&fiber);
	worker.fiber = &fiber;
	filch__deque->top = fiber.top;
	if (!setjmp(halted))
		run_first();
	worker_unlock();
	filch__checkpointing = NULL;
	worker.who = 0;
}

void worker_halt(void)
{
	board_ring_driver();
	if (board.serve)
		longjmp(halted, 1);
	for (;;)
		pause();
}
