// SPDX-License-Identifier: MIT
/* Facts that come late, from another node, for tasks that have asked about their children. */
#include <signal.h>

#include "sched/worker.h"

/* A running task that turns out to be done is cut short if it took this long. */
#define WORTH_A_WORKER_NS (200 * MSEC)

static void refresh_fiber(struct fiber *fiber)
{
	for (struct filch__frame *frame = fiber->bottom->frame; frame; frame = frame->child) {
		struct filch__frame *child = frame->child;
		struct fact_result *word;

		mail_ask(frame);
		if (!child || !child->slot || child->where != HERE || !frame->known.count)
			return;
		frame_identify(child);
		word = idmap_take(&frame->known, child->id);
		if (!word)
			return;
		/* Nothing unwinds a task. Our replacement will pass over it. */
		if (word->head.kind == FACT_RESULT && fiber == worker.fiber &&
		    word->work > fiber_work(worker.now) - child->work_from + WORTH_A_WORKER_NS)
			raise(SIGKILL);
		mail_free(word);
		child->replay = true;
	}
}

void refresh(void)
{
	struct fiber *fiber;

	worker.refreshes = board.news->refreshes;
	if (worker.seat->busy_since)
		refresh_fiber(worker.fiber);
	TAILQ_FOREACH(fiber, &worker.stocked, stock)
		refresh_fiber(fiber);
}
