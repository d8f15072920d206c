// SPDX-License-Identifier: MIT
/* When to run a subtree as serial C, and giving up when that was wrong. */
#include <fcntl.h>
#include <malloc.h>
#include <setjmp.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <unwind.h>

#include "sched/worker.h"

/* A child runs quick if no sibling before it took this long. */
#define SMALL_NS (300 * USEC)
/* A quick subtree that has computed this long, or sleeps, was a wrong guess. */
#define OVERDUE_NS (4 * MSEC)
#define WARY_NS (50 * MSEC)
#define CPU_SAMPLE_NS MSEC
/* What a slot costs, and what timing a task adds to it. */
#define SLOT_NS 4
#define TIMING_NS 40
/* Tasks whose steps are longer do not feel their slots. */
#define STEP_MAX_NS 1000
/* Quick runs of fewer steps than this cost more to start than they save. */
#define STEPS_MIN 16
#define WINDOW_RUNS 256
#define REST_NS (2 * TICK_NS)
#define LESSONS_MAX 6
#define LESSON_MAX_NS (4 * TICK_NS)
#define CREDIT_MAX ((int64_t)SEC)
/* Giving up skips a C task's clean-up. Past this much lost, the quick copy is off for good. */
#define LEAKED_BYTES_MAX (16 * MIB)
#define LEAKED_FILES_MAX 16

EXPORT int filch__overdue;

static struct {
	jmp_buf landing;
	uintptr_t landing_frame;
	struct _Unwind_Exception exception;
	bool giving_up;
	uint64_t cpu_used, cpu_sampled_at;
	size_t first_bytes;
	int first_files;
} guess;

static void rest(struct filch__task *task, uint64_t ns)
{
	task->guessing = false;
	task->kin->habits.resume_at = worker.now + ns;
}

void guess_start(void)
{
	for (struct filch__kin *kin = kin_all(); kin; kin = kin->next) {
		kin->habits.may_guess = kin->task->has_quick && board.overhead > 0;
		kin->habits.settled = worker.now;
		kin->task->guessing = kin->habits.may_guess;
	}
}

static void time_step(struct filch__frame *frame)
{
	struct habits *habits = &frame->slot->task->kin->habits;
	uint64_t step = worker.now - frame->seen_at;

	if (!frame->timing_step)
		return;
	frame->timing_step = false;
	/* Capped, so that a page fault or a preemption does not decide alone. */
	step = MIN(step, 8 * STEP_MAX_NS);
	habits->step_ns = habits->step_ns - habits->step_ns / 32 + step / 32;
}

void guess_saw_parent(struct filch__frame *frame)
{
	struct filch__task *task = frame->slot->task;

	time_step(frame);
	task->kin->habits.has_children = true;
	if (!task->guessing && task->kin->habits.may_guess &&
	    worker.now >= task->kin->habits.resume_at)
		task->guessing = true;
}

void guess_begin(struct filch__frame *frame)
{
	frame->timing_step = frame->slot->task->guessing;
}

void guess_end(struct filch__frame *frame, bool had_children)
{
	struct filch__task *task = frame->slot->task;

	time_step(frame);
	if (had_children)
		guess_saw_parent(frame);
	/* A leaf has its slot already, so its quick copy would save nothing. */
	if (!task->kin->habits.has_children)
		task->guessing = false;
	if (task->guessing && task->kin->habits.step_ns > STEP_MAX_NS) {
		rest(task, REST_NS);
		/* The next try judges afresh. */
		task->kin->habits.step_ns = 0;
	}
}

void guess_suspect(struct filch__frame *frame)
{
	uint32_t count = MIN(board.news->nr_suspects, SUSPECTS_MAX);
	struct id call;

	if (!count)
		return;
	call = task_call_id(frame->slot->task, slot_args(frame->slot));
	for (uint32_t i = 0; i < count; i++) {
		uint64_t word = board.news->suspects[i];

		if (word == suspect_word(call, true))
			frame->careful_until = UINT64_MAX;
		frame->suspect |=
			word == suspect_word(call, true) || word == suspect_word(call, false);
	}
}

static uint32_t depth_bit(const struct filch__frame *frame)
{
	return frame->depth < 32 ? UINT32_C(1) << frame->depth : 0;
}

bool guess_small(struct filch__frame *frame)
{
	const struct filch__task *task = frame->slot->task;
	uint64_t longest = frame->parent->longest_child;

	return task->guessing && task->kin->habits.has_children && longest && longest < SMALL_NS &&
	       !(task->kin->habits.treacherous & depth_bit(frame)) &&
	       worker.now >= frame->careful_until && !frame->suspect && !frame->replay &&
	       frame->where == HERE && !is_doomed(frame);
}

static uint64_t step_of(const struct habits *habits)
{
	return MAX(habits->step_ns, TIMING_NS + SLOT_NS) - TIMING_NS;
}

/* The budget and the slots that were spared pay for wrong guesses. */
static void settle(struct habits *habits, int64_t gain)
{
	int64_t budget = (int64_t)((double)(worker.now - habits->settled) * board.overhead);

	habits->credit = MIN(habits->credit + budget, CREDIT_MAX) + gain;
	habits->settled = worker.now;
}

static void was_right(struct filch__task *task, uint64_t took)
{
	struct habits *habits = &task->kin->habits;

	habits->window_ns += MIN(took, OVERDUE_NS);
	if (++habits->window_runs < WINDOW_RUNS)
		return;
	settle(habits, (int64_t)(habits->window_ns * SLOT_NS / step_of(habits)));
	if (task->has_quick != FILCH__QUICK_ALWAYS_PAYS &&
	    habits->window_ns / WINDOW_RUNS < TIMING_NS + STEPS_MIN * step_of(habits))
		rest(task, REST_NS);
	habits->window_ns = habits->window_runs = 0;
}

static void was_wrong(const struct filch__frame *frame, uint64_t lost)
{
	struct filch__task *task = frame->slot->task;
	struct habits *habits = &task->kin->habits;

	/* Where size goes by depth, a few mistakes near the top teach all there is to learn. */
	if (depth_bit(frame) && lost > OVERDUE_NS && lost < LESSON_MAX_NS &&
	    __builtin_popcount(habits->treacherous) < LESSONS_MAX) {
		habits->treacherous |= depth_bit(frame);
		return;
	}

	settle(habits, -(int64_t)lost);
	if (habits->credit < 0)
		rest(task, (uint64_t)MIN((double)-habits->credit / board.overhead, 1e18));
}

static void check_for_leaks(void)
{
	struct mallinfo2 heap = mallinfo2();
	size_t bytes = heap.uordblks + heap.hblkhd;
	int files = fcntl(board.doorbell, F_DUPFD_CLOEXEC, 0);

	close(files);
	if (!guess.first_files) {
		guess.first_bytes = bytes;
		guess.first_files = files;
	}
	if (bytes < guess.first_bytes + LEAKED_BYTES_MAX &&
	    files < guess.first_files + LEAKED_FILES_MAX)
		return;

	for (struct filch__kin *kin = kin_all(); kin; kin = kin->next)
		kin->task->guessing = kin->habits.may_guess = false;
}

static _Unwind_Reason_Code stop_at_landing(int version, _Unwind_Action actions,
					   _Unwind_Exception_Class class,
					   struct _Unwind_Exception *exception,
					   struct _Unwind_Context *context, void *unused)
{
	(void)version, (void)class, (void)exception, (void)unused;
	if ((actions & _UA_END_OF_STACK) || _Unwind_GetCFA(context) >= guess.landing_frame)
		_longjmp(guess.landing, 1);
	return _URC_NO_REASON;
}

/* A forced unwind runs C++ destructors on the way, whichever language asks for it. */
EXPORT void filch__give_up(void)
{
	guess.giving_up = true;
	__atomic_store_n(&filch__overdue, 1, __ATOMIC_RELAXED);
	_Unwind_ForcedUnwind(&guess.exception, stop_at_landing, NULL);
	_longjmp(guess.landing, 1);
}

EXPORT int filch__giving_up(void)
{
	return guess.giving_up;
}

static __attribute__((noinline)) void attempt(struct filch__slot *slot, void *result)
{
	guess.landing_frame = (uintptr_t)__builtin_frame_address(0);
	if (!_setjmp(guess.landing))
		slot->task->quick(slot_args(slot), result);
}

bool run_quick(struct filch__frame *frame, void *result)
{
	struct filch__task *task = frame->slot->task;
	uint64_t start = worker.now;

	if (start - guess.cpu_sampled_at > CPU_SAMPLE_NS) {
		guess.cpu_used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		guess.cpu_sampled_at = start;
	}
	worker.quick = frame;
	worker.seat->quick = true;
	worker_leave(frame);
	attempt(frame->slot, result);
	pthread_mutex_lock(&worker.lock);
	worker.quick = NULL;
	worker.seat->quick = false;
	filch__overdue = 0;
	if (guess.giving_up)
		capture_discard();
	worker_enter_locked(frame->slot);

	if (guess.giving_up) {
		guess.giving_up = false;
		was_wrong(frame, worker.now - start + 20 * USEC);
		check_for_leaks();
		return false;
	}
	if (frame->where == OFFERED)
		offer_retract(frame);
	if (frame->where == HERE) {
		was_right(task, worker.now - start);
	} else {
		/* A thief is running it too. */
		mail_cancel(frame);
		was_wrong(frame, worker.now - start);
	}
	return true;
}

static bool owner_sleeps(void)
{
	char text[128];
	const char *state = owner_proc("stat", text, sizeof(text)) ? strrchr(text, ')') : NULL;

	return !state || state[2] != 'R';
}

/* An owner that merely had no core for a while has not guessed wrong. */
void guess_check(void)
{
	if (filch__overdue || worker.now - worker.quick->seen_at < OVERDUE_NS)
		return;
	if (clock_ns(worker.owner_clock) - guess.cpu_used <= OVERDUE_NS && !owner_sleeps())
		return;
	__atomic_store_n(&filch__overdue, 1, __ATOMIC_RELAXED);
	/* Or a thief would guess the same way, and follow us into a long leaf unseen. */
	worker.quick->careful_until = worker.now + WARY_NS;
}
