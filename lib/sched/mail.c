// SPDX-License-Identifier: MIT
/*
 * How results reach the parents that wait for them: always by id. A thief posts the result to
 * its own queue and tells the victim where. If the thief is dead, or its queue has moved on,
 * the hub has the record.
 */
#include <stdlib.h>

#include "sched/worker.h"

/* A stolen task that took less was not worth stealing. */
#define CRUMB_NS (2 * USEC)

static struct {
	struct idmap expected;
	uint64_t read_to[WORKERS_MAX]; /* each thief's inbox word, when we last looked */
	uint64_t deaths;
	bool waiting; /* for an answer, which goes to one of these */
	struct filch__frame *asking;
	struct msg_blob place;
} mail;

static union message_buffer buffer;

void mail_start(void)
{
	mail.deaths = board.news->deaths;
	for (unsigned int i = 0; i < board.nr_seats; i++)
		mail.read_to[i] = worker.seat->inbox[i];
}

bool mail_expect(struct filch__frame *frame)
{
	if (idmap_get(&mail.expected, frame->id))
		return false;
	idmap_put(&mail.expected, frame->id, frame);
	return true;
}

void mail_cancel(struct filch__frame *frame)
{
	if (frame->where != BACK)
		idmap_take(&mail.expected, frame->id);
}

static void want(struct filch__frame *frame)
{
	frame->where = WANTED;
	post_question(MSG_WANT, frame->id);
	board_ring_driver();
}

void mail_check_thief(struct filch__frame *frame)
{
	/* The driver took it for another node, and has asked the hub in our name. */
	if (frame->thief == WHO_ABROAD)
		frame->where = WANTED;
	else if (seat_index(frame->thief) >= board.nr_seats ||
		 seat_of(frame->thief)->who != frame->thief) {
		frame->inherited = true;
		want(frame);
	}
}

static void let_go(const struct fact_result *result)
{
	if (has_value(&result->head))
		blobs_let_go(result->value, value_size(result));
}

void mail_free(void *message)
{
	if (message)
		let_go(message);
	free(message);
}

void count_reuse(const struct fact_result *result)
{
	worker.seat->reused++;
	worker.seat->reused_ns += result->work;
}

static bool deliver(const struct fact_result *result)
{
	struct filch__frame *frame = idmap_get(&mail.expected, result->id);

	if (!frame)
		return false;
	if (frame->where == OFFERED)
		offer_retract(frame);
	idmap_take(&mail.expected, frame->id);
	if (frame->inherited)
		count_reuse(result);
	frame->where = BACK;
	frame->result = xmemdup(result, result->head.size);
	frame->parent->crumbs = result->work < CRUMB_NS ? frame->parent->crumbs + 1 : 0;
	fiber_wake(frame);
	return true;
}

/* Nobody has the task: it is ready again, here. */
static void make_twin(struct id id)
{
	struct filch__frame *frame = idmap_get(&mail.expected, id);
	struct fiber *fiber;

	offer_collect();
	if (!frame || frame->where != WANTED)
		return;
	mail_cancel(frame);
	frame->where = HERE;
	frame->replay = true;
	fiber = frame->fiber;
	fiber->searched = fiber->bottom;
	if (fiber != worker.fiber)
		fiber_stock(fiber, true);
	fiber_wake(frame);
}

static void learn(const union message_buffer *word)
{
	struct id key = word->head.kind == FACT_CHECKPOINT ? CHECKPOINT_KEY : word->note.id;
	struct idmap *known = mail.asking ? &mail.asking->known : NULL;
	struct message *old = known ? idmap_get(known, key) : NULL;

	if (!known || (old && has_value(old))) {
		let_go(&word->result);
		return;
	}
	free(old);
	idmap_put(known, key, xmemdup(word, word->head.size));
}

static void read_replies(void)
{
	struct ring *replies = &board.replies[seat_index(worker.who)];
	uint64_t at = replies->tail, head = replies->head, backlog = head - at;

	while (at != head) {
		if (!ring_get(replies, &at, &buffer))
			abort();
		if (buffer.head.kind == MSG_PLACE)
			memcpy(&mail.place, &buffer, sizeof(mail.place));
		if (buffer.head.kind == MSG_END || buffer.head.kind == MSG_PLACE)
			mail.waiting = false;
		else if (buffer.head.kind == MSG_RUN)
			make_twin(buffer.note.id);
		else if (buffer.head.kind != FACT_RESULT || !deliver(&buffer.result))
			learn(&buffer);
	}
	if (!backlog)
		return;
	replies->tail = at;
	/* It may have more than the ring held. */
	if (mail.waiting || backlog > RING_SIZE / 2)
		board_ring_driver();
}

/* Turn to the hub for all that the worker in seat @index took, or that the dead did. */
static void want_all(int index)
{
	struct filch__frame *frame;

	offer_collect();
	idmap_for_each(frame, &mail.expected) {
		if (frame->where == TAKEN && (int)seat_index(frame->thief) == index)
			want(frame);
		else if (frame->where == TAKEN)
			mail_check_thief(frame);
	}
}

/* The thief has let go of this result's blobs. Only the hub can hand them on. */
static void want_held(struct id id)
{
	struct filch__frame *frame;

	offer_collect();
	frame = idmap_get(&mail.expected, id);
	if (frame && frame->where == TAKEN)
		want(frame);
}

/* A thief's results for one victim form a chain, newest first. */
static void read_thief(unsigned int index)
{
	uint64_t newest = worker.seat->inbox[index];

	for (uint64_t word = newest; word > mail.read_to[index]; word = buffer.result.earlier) {
		uint64_t at = word - 1;

		if (!ring_get(&board.seats[index].queue, &at, &buffer) ||
		    buffer.head.kind != FACT_RESULT) {
			want_all((int)index);
			break;
		}
		if (has_handles(buffer.result.value, value_size(&buffer.result)))
			want_held(buffer.result.id);
		else
			deliver(&buffer.result);
	}
	mail.read_to[index] = newest;
}

void mail_read(void)
{
	uint64_t deaths = board.news->deaths;

	for (unsigned int i = 0; i * 64 < board.nr_seats; i++) {
		uint64_t thieves =
			worker.seat->mail[i] ? atomic_exchange(&worker.seat->mail[i], 0) : 0;

		for (; thieves; thieves &= thieves - 1)
			read_thief((i * 64 + (unsigned int)__builtin_ctzll(thieves)) %
				   board.nr_seats);
	}
	read_replies();
	if (deaths != mail.deaths) {
		mail.deaths = deaths;
		want_all(-1);
	}
}

void mail_result(struct filch__frame *frame, void *result, uint32_t victim)
{
	unsigned int me = seat_index(worker.who);
	struct seat *seat = seat_of(victim);

	if (!victim) {
		save(frame, result, 0);
		if (!board.dock)
			board_ring_driver();
		else if (!worker.unrung_since)
			worker.unrung_since = worker.now - fiber_work(worker.now);
		return;
	}
	atomic_store_explicit(&seat->inbox[me], save(frame, result, seat->inbox[me]) + 1,
			      memory_order_release);
	seat->mail[me / 64] |= UINT64_C(1) << me % 64;
	seat_notify(seat);
	/* An orphan's result goes to its twin, through the hub. */
	if (seat->who != victim)
		board_ring_driver();
}

void mail_recall(struct filch__frame *frame)
{
	struct message *word;

	if (frame->recalled || (!frame->parent->known.count && !worker.start.loose->count))
		return;
	frame->recalled = true;
	frame_identify(frame);
	word = idmap_take(&frame->parent->known, frame->id);
	frame->replay |= word || idmap_get(worker.start.loose, frame->id);
	if (word && word->kind == FACT_RESULT) {
		frame->where = BACK;
		frame->result = (struct fact_result *)word;
		count_reuse(frame->result);
		return;
	}
	frame->inherited = word && word->kind == MSG_RUNNING && mail_expect(frame);
	if (frame->inherited)
		want(frame);
	free(word);
}

static void await_answer(void)
{
	struct seat *seat = worker.seat;

	mail.waiting = true;
	board_ring_driver();
	while (mail.waiting) {
		uint32_t rung = seat->bell;

		seat_set_sleeping(seat, true);
		if (!(atomic_fetch_and(&seat->raised, ~RAISED_MAIL) & RAISED_MAIL))
			bell_wait(&seat->bell, rung, TICK_NS);
		seat_set_sleeping(seat, false);
		mail_read();
	}
	worker.now = now_ns();
}

void mail_ask(struct filch__frame *frame)
{
	mail.asking = frame;
	post_question(MSG_ASK, frame->scope);
	await_answer();
	mail.asking = NULL;
}

void mail_ask_place(struct msg_blob *question)
{
	post(&question->head);
	await_answer();
	*question = mail.place;
}
