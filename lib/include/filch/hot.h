/* SPDX-License-Identifier: MIT */
/*
 * The part of the scheduler that is compiled into tasks. Internal: include <filch.h>.
 *
 * The owner of a deque uses plain stores, and looks at the barrier after each store that
 * starts or ends a task. The keeper thread raises the barrier and then forces a fence on
 * the owner: so it either sees that store, or the owner sees the barrier and leaves the
 * hot path.
 */
#ifndef FILCH_HOT_H
#define FILCH_HOT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FILCH__API __attribute__((visibility("default")))
#define FILCH__INLINE static inline __attribute__((always_inline, unused))
#define filch__rarely(x) __builtin_expect(!!(x), 0)
#define filch__load(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)

#define FILCH__VALUE_MAX 65536
#define FILCH__SLOT_ARGS 80
#define FILCH__SLOT_ALIGN 16
#define FILCH__ALIGN_MAX 64

enum filch__kind {
	FILCH__BYTES,
	FILCH__SIGNED,
	FILCH__UNSIGNED,
	FILCH__REAL
};

struct filch__field {
	const char *name, *type;
	uint32_t offset, size, kind;
};

struct filch__slot;

/* For has_quick: however short a quick run is, it spares a block of slots. */
#define FILCH__QUICK_ALWAYS_PAYS 2

struct filch__task {
	uintptr_t guessing; /* time this task's runs, and use the quick copy for small ones */
	const char *name;
	const struct filch__field *fields; /* the result, the parameters, and one with no name */
	uint32_t args_size, args_align, has_quick;
	void (*careful)(struct filch__slot *slot, void *result);
	void (*quick)(const void *args, void *result);
	void (*clear_padding)(void *args, void *result); /* if the compiler can */
	struct filch__kin *kin;				 /* what the runtime knows of it */
};

/*
 * A slot's link is its parent's slot plus one of these states. While it is ready, its top bits
 * count the parent's spawns. So do its future's, and a stale future does not match.
 */
#define FILCH__SERIAL ((uintptr_t)1 << 48)
enum {
	FILCH__RUNNING,
	FILCH__READY,
	FILCH__DONE,
	FILCH__STATE_MASK
};

struct filch__slot {
	struct filch__slot *next, *prev;
	struct filch__task *task;
	uintptr_t link;
	struct filch__frame *frame; /* set when the runtime must see the task start or end */
	struct filch__room *room;   /* for arguments that do not fit here */
	unsigned char args[FILCH__SLOT_ARGS] __attribute__((aligned(FILCH__SLOT_ALIGN)));
};

struct filch__room {
	size_t size;
	unsigned char args[FILCH__ALIGN_MAX] __attribute__((aligned(FILCH__ALIGN_MAX)));
};

struct filch__deque {
	struct filch__slot *top; /* the newest slot in use; free ones follow it */
	struct filch__slot *running;
	/* Others write from here on. */
	uint64_t hungry __attribute__((aligned(64))); /* a worker waits for the next spawn */
	uint64_t barrier;
};

/* A task's own view of itself. It lives in registers, and @quick is a constant. */
struct filch__self {
	int quick;
	int just_spawned;
	long unjoined;
	uintptr_t serial;
	struct filch__slot *slot, *base;
	struct filch__deque *deque;
};

extern FILCH__API struct filch__deque *filch__deque;
extern FILCH__API int filch__overdue;

FILCH__API void filch__register(struct filch__task *task);
FILCH__API void filch__register_streams(void (*settle)(int in_worker));
FILCH__API int filch__try(struct filch__task *task, void *args, void *result);
FILCH__API void filch__run(struct filch__task *task, void *args, void *result);
FILCH__API struct filch__slot *filch__grow(size_t room);
FILCH__API void filch__feed(void);
FILCH__API void filch__run_slot(struct filch__slot *slot, void *result);
FILCH__API void filch__returned(struct filch__slot *slot, void *result);
FILCH__API void filch__join_rest(struct filch__slot *parent, struct filch__slot *base);
FILCH__API int filch__giving_up(void);
FILCH__API void filch__bad_join(void) __attribute__((noreturn, cold));
FILCH__API void filch__give_up(void) __attribute__((noreturn, cold));

FILCH__INLINE int filch__fits(size_t size, size_t align)
{
	return size <= FILCH__SLOT_ARGS && align <= FILCH__SLOT_ALIGN;
}

FILCH__INLINE void *filch__args(struct filch__slot *slot, size_t size, size_t align)
{
	return filch__fits(size, align) ? slot->args : slot->room->args;
}

FILCH__INLINE void filch__set_state(struct filch__slot *slot, struct filch__slot *parent,
				    uintptr_t state)
{
	__atomic_store_n(&slot->link, (uintptr_t)parent + state, __ATOMIC_RELEASE);
}

/* A slot becomes visible by its link, which is set after the arguments. */
FILCH__INLINE struct filch__slot *filch__push(struct filch__self *self, struct filch__task *task,
					      const void *args, size_t size, size_t align)
{
	struct filch__slot *slot = self->deque->top->next;
	size_t room = filch__fits(size, align) ? 0 : size;

	if (filch__rarely(!slot || (room && (!slot->room || slot->room->size < room))))
		slot = filch__grow(room);
	slot->task = task;
	__builtin_memcpy(filch__args(slot, size, align), args, size);
	__atomic_store_n(&self->deque->top, slot, __ATOMIC_RELEASE);
	return slot;
}

/* Returns the future. */
FILCH__INLINE uintptr_t filch__publish(struct filch__self *self, struct filch__slot *slot)
{
	self->unjoined++;
	self->serial += FILCH__SERIAL;
	filch__set_state(slot, self->slot, self->serial + FILCH__READY);
	if (filch__rarely(filch__load(self->deque->hungry)))
		filch__feed();
	return (uintptr_t)slot + self->serial;
}

FILCH__INLINE struct filch__slot *filch__redeem(struct filch__self *self, uintptr_t future)
{
	struct filch__slot *slot = (struct filch__slot *)(future % FILCH__SERIAL);

	if (filch__rarely(slot->link !=
			  (uintptr_t)self->slot + (future - (uintptr_t)slot) + FILCH__READY))
		filch__bad_join();
	return slot;
}

FILCH__INLINE uint64_t filch__barred(struct filch__self *self, struct filch__slot *slot)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return filch__load(self->deque->barrier) | (uintptr_t)filch__load(slot->frame);
}

/* Returns whether the runtime must run the task. */
FILCH__INLINE int filch__start(struct filch__self *self, struct filch__slot *slot,
			       struct filch__task *task)
{
	filch__set_state(slot, self->slot, FILCH__RUNNING);
	return (filch__barred(self, slot) | task->guessing) != 0;
}

/* Returns whether the runtime must see the result. */
FILCH__INLINE int filch__end(struct filch__self *self, struct filch__slot *slot)
{
	__atomic_store_n(&self->deque->running, self->slot, __ATOMIC_RELEASE);
	return filch__barred(self, slot) != 0;
}

/* A joined slot stays as a hole until its last sibling is joined, or the runtime sweeps. */
FILCH__INLINE void filch__pop(struct filch__self *self, struct filch__slot *slot, int joined)
{
	if (!joined)
		__atomic_store_n(&self->deque->top, slot->prev, __ATOMIC_RELAXED);
	else if (--self->unjoined)
		filch__set_state(slot, self->slot, FILCH__DONE);
	else
		__atomic_store_n(&self->deque->top, self->base, __ATOMIC_RELAXED);
}

/* Before a quick task goes down. A call right after a spawn leaves this to the join. */
FILCH__INLINE void filch__descend(struct filch__self *self, int joined)
{
	if ((joined || !self->just_spawned) && filch__rarely(filch__load(filch__overdue)))
		filch__give_up();
	self->just_spawned = 0;
	self->unjoined -= joined;
}

#ifdef __cplusplus
}
#endif

#endif
