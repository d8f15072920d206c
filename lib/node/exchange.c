// SPDX-License-Identifier: MIT
/* Messages between the workers' rings and the hub. The driver never waits for a worker. */
#include <stdlib.h>
#include <string.h>

#include "node/node.h"
#include "node/venue.h"
#include "recovery/blobs.h"
#include "recovery/hub.h"

/* What comes in during the last of these waits for the next call. */
#define ROUNDS_MAX 8

/* A worker can write over its ring's counters, so the driver keeps its own. */
struct channel {
	uint64_t read_to;
	char *backlog; /* replies that the ring had no room for */
	size_t sent, size, room;
};

static struct channel channels[WORKERS_MAX];

static union {
	char bytes[RING_RECORD_MAX];
	struct fact_result aligned;
	struct message head;
} buffer;

static void send_reply(uint32_t worker, const struct message *message)
{
	struct channel *channel = &channels[seat_index(worker)];
	size_t size = ALIGN_UP(message->size, sizeof(uint64_t));

	if (channel->size + size > channel->room) {
		channel->room = 2 * (channel->size + size);
		channel->backlog = xrealloc(channel->backlog, channel->room);
	}
	memcpy(channel->backlog + channel->size, message, message->size);
	channel->size += size;
}

static void drop_backlog(struct channel *channel)
{
	free(channel->backlog);
	*channel = (struct channel){ .read_to = channel->read_to };
}

static void flush_replies(unsigned int seat)
{
	struct channel *channel = &channels[seat];
	size_t before = channel->sent;

	while (channel->sent < channel->size) {
		const struct message *message = (void *)(channel->backlog + channel->sent);

		if (!ring_put(&board.replies[seat], message, message->size))
			break;
		channel->sent += ALIGN_UP(message->size, sizeof(uint64_t));
	}
	if (channel->sent == before)
		return;
	seat_notify(&board.seats[seat]);
	if (channel->sent == channel->size)
		drop_backlog(channel);
}

static void receive(unsigned int seat, const struct message *message)
{
	/* An outcome from after a stop may be its doing. Earlier ones still need their text and
	 * blobs. */
	if (stop_asked() &&
	    (has_value(message) || message->kind == MSG_FINISH || message->kind == MSG_FAILED))
		return;
	switch (message->kind) {
	case MSG_INPUT:
		inputs_note(message + 1, message->size - sizeof(*message));
		if (node.opt.cluster)
			venue_flush();
		break;
	case MSG_FAILED:
		failure_receive((const void *)message);
		break;
	case MSG_FINISH:
		finish_receive((const void *)message);
		break;
	case MSG_SURVIVED:
		blame_acquit(((const struct note *)message)->id);
		break;
	default:
		hub_receive(crew_who(seat), message);
	}
}

/* Returns false if the queue is damaged. */
static bool read_queue(unsigned int seat)
{
	struct ring *queue = &board.seats[seat].queue;
	struct channel *channel = &channels[seat];
	uint64_t head = queue->head;

	while (channel->read_to != head) {
		if (!ring_get(queue, &channel->read_to, &buffer))
			return false;
		receive(seat, &buffer.head);
	}
	if (queue->tail != channel->read_to)
		queue->tail = channel->read_to;
	return true;
}

void exchange_read(void)
{
	for (unsigned int seat = 0; seat < board.nr_seats; seat++)
		if (!read_queue(seat))
			crew_kill(seat);
}

void exchange(void)
{
	exchange_read();
	for (int round = 0; round < ROUNDS_MAX; round++) {
		size_t questions = hub_questions();

		if (!blobs_condemn() && !questions)
			break;
		exchange_read();
		blobs_collect();
		hub_answer(questions);
	}
	exchange_flush();
}

void exchange_flush(void)
{
	for (unsigned int seat = 0; seat < board.nr_seats; seat++)
		flush_replies(seat);
}

void exchange_close(unsigned int seat)
{
	struct ring *queue = &board.seats[seat].queue;
	struct channel *channel = &channels[seat];

	if (!read_queue(seat)) {
		say("a worker's queue was written over; its newest results are computed again");
		channel->read_to += 2 * RING_SIZE;
	}
	queue->head = queue->tail = channel->read_to;
	drop_backlog(channel);
	blobs_orphan(seat);
}

void exchange_start(void)
{
	hub_start(send_reply);
}
