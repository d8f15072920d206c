/* SPDX-License-Identifier: MIT */
/*
 * recovery/ owns what a node knows: the table of facts, the output in them, and who runs
 * which stolen task. It has no clock, does no I/O of its own, and calls only pool/ and base/.
 *
 * These are its messages. Those named FACT are also what the store holds, byte for byte.
 */
#ifndef RECOVERY_FACTS_H
#define RECOVERY_FACTS_H

#include "base/id.h"
#include "base/options.h"

#define TEXT_MAX (32 * KIB)

enum message_kind {
	FACT_LINK = 1, /* fact_task: an ancestor of a task that was stolen or saved */
	FACT_STOLEN,   /* fact_task */
	FACT_RESULT,   /* fact_result */
	FACT_TEXT,     /* fact_text */
	FACT_SPLICE,   /* fact_splice */

	FACT_CHECKPOINT, /* fact_result: its parent is the task, its value a blob of the state */
	FACT_BEST,	 /* fact_result: its parent is the run's anchor, its value a solution */
	FACT_BLOB,	 /* fact_blob */

	/* From a worker: struct note, unless said otherwise. */
	MSG_ASK = 64, /* what is known of this task's children? */
	MSG_WANT,     /* send this task's result, or MSG_RUN */
	MSG_WAIT,     /* msg_wait */
	MSG_INPUT,    /* a struct message, and a note for job/ */

	MSG_FAILED,   /* fact_task, with the cause after the arguments */
	MSG_FINISH,   /* fact_result: for the root */
	MSG_SURVIVED, /* a call like one that crashed has returned */
	MSG_SPENT,    /* the parent has released a blob of this result */
	/* These are struct msg_blob. A draft is a blob that is not sealed yet. */
	MSG_ALLOC, /* a draft of this size */
	MSG_LOCATE,
	MSG_NEST, /* the draft at this place has the handle of this id */
	MSG_SEAL, /* it becomes the blob of this id, and is held */
	MSG_ABANDON,
	MSG_HOLD,
	MSG_RELEASE,

	/* To a worker: struct note, or a FACT_RESULT or FACT_CHECKPOINT. */
	MSG_PARTIAL = 128, /* a child with facts below it */
	MSG_RUNNING,	   /* a child that a live worker holds */
	MSG_END,	   /* of the answer to MSG_ASK */
	MSG_RUN,	   /* nobody has the wanted task: make a twin */
	MSG_PLACE,	   /* msg_blob: the answer to MSG_ALLOC or MSG_LOCATE */
};

/* Where facts are kept safe: the job folder, the node that is our heir, and other stores. */
enum fact_sink {
	SINK_STORE,
	SINK_MIRROR,
	SINK_FIRST_SITE,
	NR_SINKS = 32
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
	union {
		uint64_t earlier; /* in a thief's ring: where its last result for this victim is */
		double rank;	  /* of a checkpoint or a best: the highest counts */
	};
	struct id uses;	    /* the tasks that it may come from, for --redo */
	uint32_t epoch;	    /* how many times --redo had dropped results before */
	uint32_t nr_bounds; /* so many of struct bound follow the value */
	unsigned char value[];
};

/* A best value that a task may have been pruned by. */
struct bound {
	struct id best;
	double rank;
};

static inline bool has_value(const struct message *message)
{
	return message->kind == FACT_RESULT || message->kind == FACT_CHECKPOINT ||
	       message->kind == FACT_BEST;
}

static inline size_t value_size(const struct fact_result *result)
{
	return result->head.size - sizeof(*result) - result->nr_bounds * sizeof(struct bound);
}

struct fact_blob {
	struct message head;
	struct id id;
	uint64_t size, offset;
	unsigned char bytes[];
};

struct msg_blob {
	struct message head;
	struct id id;
	uint64_t size, place, error;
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

/* The parents of the values of filch_once(), and of the task that failed last. */
#define ANCHOR_ONCE anchor_of(UINT64_MAX - 1)
#define ANCHOR_FAILURE anchor_of(UINT64_MAX - 2)

static inline bool is_anchor(struct id id)
{
	return !id.hi;
}

/* Thieves that are no workers. With the first, a fact's stream is the node that has the task. */
#define WHO_ABROAD 1
#define WHO_DOCK 2 /* it came from another node, and waits for a worker */

/* An incarnation's name: never 0, nor one of those. */
static inline uint32_t who_make(unsigned int seat, uint32_t incarnation)
{
	return (incarnation % (UINT32_MAX / WORKERS_MAX) + 1) * WORKERS_MAX + seat;
}

static inline unsigned int seat_index(uint32_t who)
{
	return who % WORKERS_MAX;
}

#endif
