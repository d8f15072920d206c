// SPDX-License-Identifier: MIT
/* --verify: run a sample of tasks a second time, and compare. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sched/worker.h"

/* Second runs take this share of the time, beyond a first allowance and each task's first leaf. */
#define SHARE 4
#define ALLOWANCE_NS (100 * MSEC)
#define TEXT_BASE UINT64_C(0x100000001b3)

static uint64_t started, spent;

void verify_text(struct fiber *fiber, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fiber->text_hash = fiber->text_hash * TEXT_BASE + (unsigned char)text[i];
}

/* The hash is a polynomial, so that of a span follows from those of two prefixes. */
static uint64_t hash_since(const struct fiber *fiber, uint64_t hash_before, uint64_t length)
{
	for (uint64_t power = TEXT_BASE; length; length /= 2, power *= power)
		if (length % 2)
			hash_before *= power;
	return fiber->text_hash - hash_before;
}

static bool sampled(const struct filch__frame *frame, uint64_t work)
{
	struct habits *habits = &frame->slot->task->kin->habits;
	uint64_t allowed;

	started = started ? started : frame->seen_at;
	/* Halved, so that there is always some left for a task that comes later. */
	allowed = (ALLOWANCE_NS + (worker.now - started) / SHARE) / (habits->verified ? 2 : 1);
	if (spent + work > allowed && (habits->verified || habits->has_children))
		return false;
	habits->verified = true;
	return true;
}

static bool same_result(const struct filch__task *task, void *first, void *second)
{
	if (!task->clear_padding && task->fields[0].kind == FILCH__BYTES)
		return true;
	task_clean_result(task, first);
	task_clean_result(task, second);
	return !memcmp(first, second, result_size(task));
}

/* With --serial nothing is captured, so the descriptor itself is turned away. */
static void run_muted(struct filch__frame *frame, void *result)
{
	int fd = fileno(stdout), shown = -1, null;

	if (board.serve) {
		fflush(stdout);
		shown = dup(fd);
		null = open("/dev/null", O_WRONLY | O_CLOEXEC);
		dup2(null, fd);
		close(null);
	}
	new_stretch();
	run_careful(frame, result);
	if (shown >= 0) {
		fflush(stdout);
		dup2(shown, fd);
		close(shown);
	}
}

void verify(struct filch__frame *frame, void *result)
{
	const struct filch__task *task = frame->slot->task;
	struct fiber *fiber = frame->fiber;
	char space[result_size(task) + FILCH__ALIGN_MAX];
	void *again = align_value(space);
	uint64_t start = worker.now, stream, printed, hash, own_hash, splices;
	bool same_text, replay = frame->replay, spliced;

	if (fiber->muted || !sampled(frame, fiber_work(start) - frame->work_from))
		return;
	capture_collect(frame);
	capture_post();
	stream = fiber->stream, printed = fiber->printed;
	hash = fiber->text_hash, splices = fiber->splices;
	own_hash = hash_since(fiber, frame->hash_from, printed - frame->text_from);
	spliced = splices != frame->splices_from;

	/* The second run prints into a stream that nobody shows. */
	fiber->stream = stream_new();
	fiber->printed = fiber->text_hash = 0;
	fiber->muted = true;
	frame->replay = false;
	run_muted(frame, again);
	capture_collect(frame);
	capture_post();
	same_text = spliced || fiber->splices != splices || frame->blurred ||
		    fiber->text_hash == own_hash;
	fiber->stream = stream, fiber->printed = printed;
	fiber->text_hash = hash, fiber->splices = splices;
	fiber->muted = false;
	frame->replay = replay;
	spent += worker.now - start;

	filch__deque->running = frame->slot;
	if (!same_result(task, result, again))
		fatal("it is not deterministic: run twice, it returned two different results");
	if (!same_text)
		fatal("it is not deterministic: run twice, it printed two different texts");
}
