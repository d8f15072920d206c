// SPDX-License-Identifier: MIT
/*
 * filch_checkpoint(). A checkpoint is a fact below its task: a blob of the state, and the output
 * since the first call. The task's later children hang below it, and retire with it.
 */
#include <filch/blob.h>
#include <filch/long.h>
#include <stdlib.h>
#include <sys/param.h>

#include "sched/worker.h"

#define PERIOD_MIN_NS SEC
#define WARM_FROM (4 * MIB)
/* What a byte of state costs: the worker until it has measured it, and the agent. */
#define COPY_BYTE_NS 0.5
#define STORE_BYTE_NS 0.5

/* So that main may call it too, to no effect. */
static struct filch__deque no_deque;

EXPORT struct filch__deque *filch__deque = &no_deque;
EXPORT struct filch__slot *filch__checkpointing;
EXPORT size_t filch__checkpoint_size;

struct progress {
	size_t size;
	uint64_t text_from, due_at;
	double saves;
	bool drained, unprotected;
	void *copy;	  /* the draft for the next save */
	pthread_t warmer; /* while @warming, it faults the draft in */
	bool warming;
};

static void plan(struct progress *progress, double cost_ns)
{
	double period = (cost_ns + (double)progress->size * STORE_BYTE_NS) / board.overhead;

	progress->due_at = worker.now + (uint64_t)MIN(MAX(period, PERIOD_MIN_NS), 1e18);
}

static void open_scope(struct filch__frame *frame, struct id checkpoint)
{
	frame->scope = checkpoint;
	idmap_clear(&frame->alike);
}

static void restore(struct filch__frame *frame, const struct fact_result *saved, void *state)
{
	size_t size = frame->progress->size;
	filch_blob blob;

	memcpy(&blob, saved->value, sizeof(blob));
	worker_leave(frame);
	if (filch_blob_size(blob) != size)
		filch_fail(
			"its checkpoint has a state of %zu bytes, and now it gives one of %zu; use --redo %s",
			filch_blob_size(blob), size, frame->slot->task->name);
	memcpy(state, filch_blob_data(blob), size);
	worker_enter(frame->slot);
	holds_take(&frame->holds, state, size, (struct id){ 0 });
	frame->progress->saves = saved->rank;
	frame_inherit(frame, saved);
	count_reuse(saved);
	open_scope(frame, saved->id);
	mail_ask(frame);
}

static bool first_call(struct filch__frame *frame, void *state, size_t size)
{
	struct fact_result *saved = idmap_take(&frame->known, CHECKPOINT_KEY);

	capture_collect(frame);
	frame->progress = xalloc(sizeof(*frame->progress));
	*frame->progress = (struct progress){ .size = size, .text_from = frame->fiber->printed };
	if (saved)
		restore(frame, saved, state);
	plan(frame->progress, (double)size * COPY_BYTE_NS);
	mail_free(saved);
	return saved;
}

static void *warm(void *argument)
{
	const struct progress *progress = argument;

	heap_populate(progress->copy, progress->size);
	return NULL;
}

/* Fresh pages can cost ten times what the copy does, so the task goes on while they come in. */
static void prepare(struct filch__frame *frame)
{
	struct progress *progress = frame->progress;

	progress->copy = holds_alloc(&frame->holds, progress->size);
	if (!progress->copy && !progress->unprotected)
		say("no room for a checkpoint of %s (%m); it goes on without",
		    frame->slot->task->name);
	progress->unprotected = !progress->copy;
	if (!progress->copy)
		plan(progress, 0);
	else if (progress->size >= WARM_FROM)
		progress->warming = !thread_start(&progress->warmer, warm, progress);
}

static bool ready(struct filch__frame *frame, bool urgent)
{
	struct progress *progress = frame->progress;

	if (!progress->copy)
		prepare(frame);
	if (progress->warming)
		progress->warming = urgent ? pthread_join(progress->warmer, NULL) :
					     pthread_tryjoin_np(progress->warmer, NULL);
	return progress->copy && !progress->warming;
}

void checkpoint_end(struct filch__frame *frame)
{
	if (!frame->progress)
		return;
	if (frame->progress->warming)
		pthread_join(frame->progress->warmer, NULL);
	free(frame->progress);
	frame->progress = NULL;
	filch__checkpointing = NULL;
}

static void save_state(struct filch__frame *frame, const void *state)
{
	struct progress *progress = frame->progress;
	uint64_t start = now_ns(), nonce = random_u64();
	struct fact_result fact;
	filch_blob blob;

	worker_leave(frame);
	blob = filch_blob_seal(memcpy(progress->copy, state, progress->size));
	worker_enter(frame->slot);
	progress->copy = NULL;
	plan(progress, (double)(worker.now - start));
	capture_collect(frame);
	frame_link(frame);
	fact = (struct fact_result){
		.head.kind = FACT_CHECKPOINT,
		.id = id_derive(frame->id, &nonce, sizeof(nonce)),
		.parent = frame->id,
		.output.from = progress->text_from,
		.rank = ++progress->saves,
	};
	post_value(frame, &fact, &blob, sizeof(blob));
	open_scope(frame, fact.id);
	holds_release(&frame->holds, (struct id){ blob.filch__id[0], blob.filch__id[1] });
	board_ring_driver();
}

bool checkpoint_owed(const struct filch__frame *frame)
{
	return frame->progress && !frame->progress->drained;
}

EXPORT int filch__checkpoint(void *state, size_t size)
{
	struct filch__frame *frame;
	struct progress *progress;
	bool restored = false, draining;

	if (!in_worker())
		return 0;
	frame = worker_enter_careful();
	progress = frame->progress;
	draining = board.news->draining;
	if (!progress) {
		restored = first_call(frame, state, size);
	} else if (size != progress->size) {
		worker_leave(frame);
		filch_fail(
			"its state's size changed from %zu to %zu bytes between two calls of filch_checkpoint",
			progress->size, size);
	} else if (!board.serve && !frame->fiber->muted &&
		   (worker.now >= progress->due_at || (draining && !progress->drained))) {
		if (ready(frame, draining))
			save_state(frame, state);
		progress->drained = draining;
	}
	filch__checkpointing = frame->slot;
	filch__checkpoint_size = size;
	worker_leave(frame);
	return restored;
}
