// SPDX-License-Identifier: MIT
/* A worker's start, and the way into and out of the runtime. */
#include "sched/worker.h"

#include <unistd.h>

/* Watching a child costs about this much. A quarter of the budget goes to it. */
#define WATCH_NS 300
#define WATCH_SHARE 0.25

struct worker worker = { .lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP };

EXPORT struct filch__deque *filch__deque;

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

void worker_leave(struct filch__frame *running)
{
	bool long_lived = !running->parent || frame_is_old(running);

	worker.seat->watching = running->known.count || (worker.watches && long_lived);
	filch__deque->running = running->slot;
	worker_unlock();
}

void worker_main(const struct worker_start *start)
{
	worker.start = *start;
	worker.who = start->who;
	worker.seat = seat_of(start->who);
	worker.owner = getpid();
	worker.thread = pthread_self();
	pthread_getcpuclockid(worker.thread, &worker.owner_clock);
	TAILQ_INIT(&worker.stocked);
	filch__deque = &worker.seat->deque;
	filch__deque->hungry = board.nr_seats > 1;
	pthread_mutex_lock(&worker.seat->alive[0]);
	renew_watches();
	worker_lock();
	start->settle();
	crash_start();
	capture_start();
	guess_start();
	mail_start();
	keeper_start();
	fiber_start();
}
