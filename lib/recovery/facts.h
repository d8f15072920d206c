/* SPDX-License-Identifier: MIT */
/*
 * recovery/ owns what a node knows: the table of facts, the output in them, and who runs
 * which stolen task. It has no clock, does no I/O of its own, and calls only base/.
 *
 * These are its messages. Those named FACT are also what the store holds, byte for byte.
 */
#ifndef RECOVERY_FACTS_H
#define RECOVERY_FACTS_H

#include "base/id.h"

#define TEXT_MAX (32 * KIB)

enum message_kind {
	FACT_LINK = 1, /* fact_task: an ancestor of a task that was stolen or saved */
	FACT_STOLEN,   /* fact_task */
	FACT_RESULT,   /* fact_result */
	FACT_TEXT,     /* fact_text */
	FACT_SPLICE,   /* fact_splice */

	/* From a worker: struct note, unless said otherwise. */
	MSG_ASK = 64, /* what is known of this task's children? */
	MSG_WANT,     /* send this task's result, or MSG_RUN */
	MSG_WAIT,     /* msg_wait */
	MSG_INPUT,    /* a struct message, and a note for job/ */

	/* To a worker: struct note, or a FACT_RESULT. */
	MSG_PARTIAL = 128, /* a child with facts below it */
	MSG_RUNNING,	   /* a child that a live worker holds */
	MSG_END,	   /* of the answer to MSG_ASK */
	MSG_RUN,	   /* nobody has the wanted task: make a twin */
};

struct message {
	uint32_t kind, size;
};

/*
 * Each execution of a stolen task prints into a stream of its own. A stream is text, and
 * splices of other streams, which count as one byte. A task's output is a span of a stream.
 */
struct span {
	uint64_t stream, from, to;
};

struct fact_task {
	struct message head;
	struct id id, parent;
	uint64_t name;
	uint64_t stream;
	uint32_t thief, victim;
	unsigned char args[];
};

struct fact_result {
	struct message head;
	struct id id, parent;
	uint64_t name;
	uint64_t work; /* the time that it and its descendants took */
	struct span output;
	uint64_t earlier; /* in a thief's ring: where its last result for this victim ends */
	unsigned char value[];
};

struct fact_text {
	struct message head;
	uint64_t stream, at;
	char text[];
};

struct fact_splice {
	struct message head;
	uint64_t stream, at;
	struct span span;
};

struct note {
	struct message head;
	struct id id;
};

/* The stolen task @id has printed @at bytes, and waits for @child. */
struct msg_wait {
	struct message head;
	struct id id, child;
	uint64_t at;
};

/* The parent of the root of the program's @run-th filch_run(). No hash looks like it. */
static inline struct id anchor_of(uint64_t run)
{
	return (struct id){ run + 1, 0 };
}

static inline bool is_anchor(struct id id)
{
	return !id.hi;
}

#endif
