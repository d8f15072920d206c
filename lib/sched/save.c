// SPDX-License-Identifier: MIT
/* Which results become facts. */
#include <stdio.h>
#include <string.h>

#include "sched/worker.h"

uint64_t post_value(struct filch__frame *frame, struct fact_result *fact, const void *value,
		    size_t size)
{
	static union message_buffer buffer;
	const struct filch__kin *kin = frame->slot->task->kin;
	struct fiber *fiber = frame->fiber;
	uint64_t work = fiber_work(worker.now) - frame->work_from;
	uint64_t covered = frame->covered_from + work;

	capture_post();
	/* What is saved never runs again, so what it wrote to other files must not die with us. */
	fflush(NULL);
	fact->head.size = sizeof(*fact) + size;
	fact->name = kin->name;
	fact->work = work;
	fact->output = (struct span){ fiber->stream, fact->output.from, fiber->printed };
	fact->uses = id_union(frame->uses, kin->uses);
	buffer.result = *fact;
	memcpy(buffer.result.value, value, size);
	worker.start.stamp(&buffer.result);
	add_at_risk(-(int64_t)(covered - fiber->covered));
	fiber->covered = covered;
	return post(&buffer.head);
}

uint64_t save(struct filch__frame *frame, void *result, uint64_t earlier)
{
	const struct filch__task *task = frame->slot->task;

	if (frame->parent) {
		frame_link(frame->parent);
		frame_identify(frame);
	}
	task_clean_result(task, result);
	return post_value(frame,
			  &(struct fact_result){
				  .head.kind = FACT_RESULT,
				  .id = frame->id,
				  .parent = frame->above,
				  .output.from = frame->text_from,
				  .earlier = earlier,
			  },
			  result, result_size(task));
}

/* A save must pay for itself, and for the links that it needs, out of the work that it covers. */
static bool affordable(const struct filch__frame *frame, uint64_t unsaved)
{
	uint64_t links = frame->parent->chain_cost - frame->fiber->linked_cost;

	return (double)unsaved * board.overhead >=
	       (double)(fact_cost(result_size(frame->slot->task)) + links);
}

static bool due(const struct filch__frame *frame, uint64_t work)
{
	/* Its result retires the facts below it. */
	if (frame->linked || frame->replay || frame->effect)
		return true;
	return (frame_is_old(frame) || frame_is_old(frame->parent)) &&
	       affordable(frame, work - (frame->fiber->covered - frame->covered_from));
}

uint64_t save_if_due(struct filch__frame *frame, void *result)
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
