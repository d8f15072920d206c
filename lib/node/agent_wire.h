/* SPDX-License-Identifier: MIT */
/* What the driver and the agent say over their stream socket. Both ends are the same build. */
#ifndef NODE_AGENT_WIRE_H
#define NODE_AGENT_WIRE_H

#include "base/base.h"

/* The end of the stream means: commit, write the last status, and exit. */
enum order_kind {
	ORDER_BEGIN, /* start a new segment */
	ORDER_FACT,
	ORDER_WHOLE, /* every live fact has been sent since ORDER_BEGIN */
	ORDER_MANIFEST,
	ORDER_STATUS,
	ORDER_RETRY, /* from a failure until this, all orders but ORDER_STATUS are dropped */
	/* For a site. Their body is an area's id. */
	ORDER_AREA,   /* close the open area, and make this one */
	ORDER_RETIRE, /* remove it, if that can be done */
};

/* The body follows, padded to keep the next order aligned. */
struct order {
	uint32_t kind, size;
};

static inline size_t order_size(size_t body)
{
	return sizeof(struct order) + ALIGN_UP(body, sizeof(uint64_t));
}

/* Sent after each commit and each failure. A report makes the earlier ones needless. */
struct agent_report {
	uint64_t position;    /* the orders in this many bytes of the stream are durable */
	uint64_t bytes;	      /* of records committed since the start, or ORDER_RETRY */
	int32_t error;	      /* an errno, or 0 */
	uint32_t in_manifest; /* the error was there, not in a segment */
};

/* A queue of bytes that does without malloc(). All zeros is an empty one. */
struct byte_queue {
	char *data;
	size_t head, tail, capacity;
};

static inline size_t queue_length(const struct byte_queue *queue)
{
	return queue->tail - queue->head;
}

/* Room for @size bytes at the tail, which the caller then advances. The contents may move. */
void *queue_reserve(struct byte_queue *queue, size_t size);
void queue_consume(struct byte_queue *queue, size_t size);
void queue_free(struct byte_queue *queue);

#endif
