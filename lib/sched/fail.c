// SPDX-License-Identifier: MIT
/*
 * Tasks that cannot finish. With --keep-going such a task waits for ever, and so does all that
 * needs its result. Everything else gets stolen and saved as usual, until all workers are idle.
 */
#include <filch/long.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include "sched/worker.h"

static struct idmap doomed;
static uint32_t nr_doomed;

bool any_doomed(void)
{
	return board.news->nr_doomed;
}

bool is_doomed(struct filch__frame *frame)
{
	if (!any_doomed())
		return false;
	while (nr_doomed < MIN(board.news->nr_doomed, FAILURES_MAX))
		idmap_put(&doomed, board.doomed[nr_doomed++], &doomed);
	return idmap_get(&doomed, task_call_id(frame->slot->task, slot_args(frame->slot)));
}

void park(struct filch__frame *frame)
{
	static struct filch__frame never;

	capture_collect(frame);
	capture_post();
	frame->child = &never;
	fiber_wait(&never);
	abort();
}

static void __attribute__((noreturn)) fail_and_park(const char *cause)
{
	static union message_buffer buffer;
	struct filch__frame *frame = worker_enter_careful();
	const struct filch__task *task = frame->slot->task;
	size_t size = strlen(cause) + 1;

	buffer.task = (struct fact_task){
		.head = { MSG_FAILED, sizeof(buffer.task) + task->args_size + size },
		.name = task->kin->name,
	};
	memcpy(buffer.task.args, slot_args(frame->slot), task->args_size);
	memcpy(buffer.task.args + task->args_size, cause, size);
	post(&buffer.head);
	park(frame);
}

EXPORT void filch_fail(const char *format, ...)
{
	char cause[CAUSE_MAX];
	size_t length;
	va_list ap;

	va_start(ap, format);
	vsnprintf(cause, sizeof(cause), format, ap);
	va_end(ap);
	for (length = strlen(cause); length && cause[length - 1] == '\n';)
		cause[--length] = '\0';
	if (!in_worker())
		exit(refuse(EX_SOFTWARE, "%s", cause));
	if (pthread_equal(pthread_self(), worker.thread)) {
		if (board.keep_going)
			fail_and_park(cause);
		/* What it printed may say more. */
		worker_flush();
	}
	fatal("%s", cause);
}
