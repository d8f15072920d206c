// SPDX-License-Identifier: MIT
/* Stacks, and switching between them. Every fiber is somewhere inside steal_loop(). */
/* The fortified longjmp() refuses to go to another stack. */
#undef _FORTIFY_SOURCE

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "sched/worker.h"

#define STACK_SIZE (256 * MIB)
/* Each takes two of a process's 65,530 mappings. */
#define FIBERS_MAX 16384

/* AddressSanitizer's, if the program has it. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __sanitizer_start_switch_fiber(void **save, const void *stack, size_t size)
	__attribute__((weak));
void __sanitizer_finish_switch_fiber(void *save, const void **stack, size_t *size)
	__attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct fiber_list idle = TAILQ_HEAD_INITIALIZER(idle);
static struct fiber_list woken = TAILQ_HEAD_INITIALIZER(woken);
static unsigned int nr_fibers;

static size_t stack_size(void)
{
	struct rlimit stack, space;

	getrlimit(RLIMIT_STACK, &stack);
	getrlimit(RLIMIT_AS, &space);
	if (stack.rlim_cur == RLIM_INFINITY || stack.rlim_cur < STACK_SIZE)
		stack.rlim_cur = STACK_SIZE;
	return ALIGN_UP(MIN(stack.rlim_cur, space.rlim_cur / 128), MIB);
}

static void arrive(void *save)
{
	if (__sanitizer_finish_switch_fiber)
		__sanitizer_finish_switch_fiber(save, NULL, NULL);
}

static void fiber_main(void)
{
	arrive(NULL);
	steal_loop();
}

static struct fiber *fiber_new(void)
{
	size_t size = stack_size();
	char *area = mmap(NULL, STACK_GUARD + size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	struct fiber *fiber;

	if (area == MAP_FAILED)
		return NULL;
	if (mprotect(area, STACK_GUARD, PROT_NONE)) {
		munmap(area, STACK_GUARD + size);
		return NULL;
	}
	madvise(area + STACK_GUARD, size, MADV_NOHUGEPAGE);
	fiber = xalloc(sizeof(*fiber));
	fiber->stack = area + STACK_GUARD;
	fiber->stack_size = size;
	deque_open(fiber);
	nr_fibers++;
	return fiber;
}

bool fiber_spare(void)
{
	struct fiber *fiber = TAILQ_EMPTY(&idle) && nr_fibers < FIBERS_MAX ? fiber_new() : NULL;

	if (fiber)
		TAILQ_INSERT_HEAD(&idle, fiber, queue);
	return !TAILQ_EMPTY(&idle);
}

uint64_t fiber_work(uint64_t when)
{
	uint64_t since = worker.seat->busy_since;

	return worker.fiber->work + (since && when > since ? when - since : 0);
}

void fiber_set_busy(bool busy)
{
	struct seat *seat = worker.seat;
	uint64_t work = fiber_work(worker.now);

	add_at_risk((int64_t)(work - worker.fiber->work));
	worker.fiber->work = work;
	if (busy) {
		seat->entry = worker.fiber->bottom->frame->id;
		new_stretch();
	}
	atomic_store_explicit(&seat->busy_since, busy ? worker.now : 0, memory_order_release);
}

/* A context only starts a fiber. Switching by it would cost a system call each time. */
static void __attribute__((noreturn)) jump(struct fiber *to)
{
	static ucontext_t start;

	if (to->started)
		_longjmp(to->context, 1);
	to->started = true;
	getcontext(&start);
	start.uc_stack = (stack_t){ .ss_sp = to->stack, .ss_size = to->stack_size };
	makecontext(&start, fiber_main, 0);
	setcontext(&start);
	abort();
}

static void switch_to(struct fiber_list *list)
{
	struct fiber *from = worker.fiber, *to = TAILQ_FIRST(list);
	void *save = NULL;

	TAILQ_REMOVE(list, to, queue);
	if (from) {
		from->top = filch__deque->top;
		from->running = filch__deque->running;
	}
	worker.fiber = to;
	filch__deque->top = to->top;
	filch__deque->running = to->running;
	if (__sanitizer_start_switch_fiber)
		__sanitizer_start_switch_fiber(&save, to->stack, to->stack_size);
	if (!from || !_setjmp(from->context))
		jump(to);
	arrive(save);
}

void fiber_stock(struct fiber *fiber, bool stocked)
{
	if (stocked && !fiber->stocked)
		TAILQ_INSERT_TAIL(&worker.stocked, fiber, stock);
	else if (!stocked && fiber->stocked)
		TAILQ_REMOVE(&worker.stocked, fiber, stock);
	fiber->stocked = stocked;
}

void fiber_wait(struct filch__frame *child)
{
	struct fiber *fiber = worker.fiber;

	fiber_set_busy(false);
	fiber->waits_for = child;
	fiber_stock(fiber, true);
	switch_to(TAILQ_EMPTY(&woken) ? &idle : &woken);
	fiber_stock(fiber, false);
	fiber_set_busy(true);
}

void fiber_wake(struct filch__frame *child)
{
	struct fiber *fiber = child->fiber;

	if (fiber->waits_for != child)
		return;
	fiber->waits_for = NULL;
	TAILQ_INSERT_TAIL(&woken, fiber, queue);
}

bool fiber_can_resume(void)
{
	return !TAILQ_EMPTY(&woken);
}

bool fiber_resume(void)
{
	if (!fiber_can_resume())
		return false;
	TAILQ_INSERT_HEAD(&idle, worker.fiber, queue);
	switch_to(&woken);
	return true;
}

void fiber_start(void)
{
	if (fiber_spare())
		switch_to(&idle);
	fatal("cannot map a stack for a worker: %m");
}
