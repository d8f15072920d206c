/* SPDX-License-Identifier: MIT */
/* The program's tasks, by name: what all runs of one FILCH_TASK have in common. */
#ifndef SCHED_KIN_H
#define SCHED_KIN_H

#include <filch/hot.h>

#include "base/id.h"

/* What guess.c has learnt of a task in this worker. */
struct habits {
	bool may_guess, has_children, verified;
	uint64_t step_ns; /* a running mean of the time from its start to its first child or end */
	uint64_t window_ns, window_runs; /* recent quick runs */
	uint32_t treacherous;		 /* a bit for each depth at which a guess was wrong */
	int64_t credit; /* the time that wrong guesses may still lose, as of @settled */
	uint64_t settled, resume_at;
};

struct filch__kin {
	struct filch__task *task;
	uint64_t name;	/* a hash of the name and of the layout of arguments and result */
	struct id uses; /* the tasks that it may start, for --redo */
	struct habits habits;
	struct filch__kin *next;
};

struct filch__kin *kin_all(void);
struct filch__task *task_named(uint64_t name);
bool task_exists(const struct filch__task *task);

static inline size_t result_size(const struct filch__task *task)
{
	return task->fields[0].size;
}

static inline void *slot_args(struct filch__slot *slot)
{
	return filch__args(slot, slot->task->args_size, slot->task->args_align);
}

static inline struct filch__slot *slot_parent(const struct filch__slot *slot)
{
	return (struct filch__slot *)(filch__load(slot->link) % FILCH__SERIAL &
				      ~(uintptr_t)FILCH__STATE_MASK);
}

/* Where a value goes in @space, which is FILCH__ALIGN_MAX bytes larger than it. */
static inline void *align_value(char *space)
{
	return space + (-(uintptr_t)space % FILCH__ALIGN_MAX);
}

/* Zero the padding, so that equal values have equal bytes. */
void task_clean_args(const struct filch__task *task, void *args);
void task_clean_result(const struct filch__task *task, void *result);

/* Whether there may be padding in its arguments that task_clean_args() does not know of. */
bool task_may_hide_padding(const struct filch__task *task);

/* An aligned copy, to be freed. */
void *task_copy_args(const struct filch__task *task, const void *args);

/* A hash of a call: the name, and @args, which are cleaned. */
struct id task_call_id(const struct filch__task *task, void *args);

/* "name(a=1, b=2)", to be freed. */
char *task_describe(const struct filch__task *task, const void *args);

#endif
