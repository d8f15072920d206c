// SPDX-License-Identifier: MIT
/* Which results become facts. */
#include <stdio.h>
#include <string.h>

#include "sched/worker.h"

/* What a fact costs the worker, the hub and the agent together, and how that grows. */
#define FACT_NS 500
#define FACT_BYTES_PER_NS 1

uint64_t save(struct filch__frame *frame, const void *result, uint64_t earlier)
{
	static union message_buffer buffer;
	static _Alignas(FILCH__ALIGN_MAX) char value[FILCH__VALUE_MAX];
	const struct filch__task *task = frame->slot->task;
	struct fiber *fiber = frame->fiber;
	uint64_t work = fiber_work(worker.now) - frame->work_from;
	uint64_t covered = frame->covered_from + work;

	if (frame->parent) {
		frame_link(frame->parent);
		frame_identify(frame);
	}
	capture_post();
	/* A saved task never runs again, so what it wrote to other files must not die with us. */
	fflush(NULL);
	worker.start.before_save();
	memcpy(value, result, result_size(task));
	task_clean_result(task, value);
	buffer.result = (struct fact_result){
		.head = { FACT_RESULT, sizeof(buffer.result) + result_size(task) },
		.id = frame->id,
		.parent = frame_parent_id(frame),
		.name = task->kin->name,
		.work = work,
		.output = { fiber->stream, frame->text_from, fiber->printed },
		.earlier = earlier,
	};
	memcpy(buffer.result.value, value, result_size(task));
	add_at_risk(-(int64_t)(covered - fiber->covered));
	fiber->covered = covered;
	return post(&buffer.head);
}

static double fact_cost(size_t bytes)
{
	return FACT_NS + (double)bytes / FACT_BYTES_PER_NS;
}

/* A save must pay for itself, and for the links that it needs, out of the work that it covers. */
static bool affordable(const struct filch__frame *frame, uint64_t unsaved)
{
	double budget =
		(double)unsaved * board.overhead - fact_cost(result_size(frame->slot->task));

	for (frame = frame->parent; budget >= 0 && !frame->linked; frame = frame->parent)
		budget -= fact_cost(frame->slot->task->args_size) +
			  fact_cost(result_size(frame->slot->task));
	return budget >= 0;
}

static bool due(const struct filch__frame *frame, uint64_t work)
{
	/* Its result retires the facts below it. */
	if (frame->linked || frame->replay)
		return true;
	return (frame_is_old(frame) || frame_is_old(frame->parent)) &&
	       affordable(frame, work - (frame->fiber->covered - frame->covered_from));
}

uint64_t save_if_due(struct filch__frame *frame, const void *result)
{
	uint64_t work = fiber_work(worker.now) - frame->work_from;

	if (!due(frame, work))
		return work;
	capture_collect(frame);
	if (!frame->blurred) {
		save(frame, result, 0);
		worker.watches++;
	}
	return work;
}
