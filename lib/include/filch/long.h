/* SPDX-License-Identifier: MIT */
/* For tasks that run long, fail, or have effects. Include <filch.h>. */
#ifndef FILCH_LONG_H
#define FILCH_LONG_H

#include <filch/hot.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

extern FILCH__API struct filch__slot *filch__checkpointing;
extern FILCH__API size_t filch__checkpoint_size;
FILCH__API int filch__checkpoint(void *state, size_t size);
FILCH__API void filch__once(void *value, size_t size);

/*
 * Call this from a task's loop, as often as you like. The first call in a task that runs again
 * restores the last saved @state and returns 1. Others return 0, and save it when that is due.
 */
FILCH__INLINE int filch_checkpoint(void *state, size_t size)
{
	/* Every tick raises the low half of the barrier. */
	if (filch__rarely(filch__checkpointing != filch__deque->running ||
			  filch__checkpoint_size != size ||
			  (uint32_t)filch__load(filch__deque->barrier)))
		return filch__checkpoint(state, size);
	return 0;
}

/* This task cannot be done, and trying again will not help. */
FILCH__API void filch_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* As fopen() for "w": the file appears, whole, when fclose() succeeds. */
FILCH__API FILE *filch_fopen(const char *path, const char *mode);

/*
 * In main: whether this node is to do what must be done once, such as writing a file. Other nodes
 * wait here until the lead has come to its next filch_run() or its exit, in case it dies before.
 */
FILCH__API int filch_is_lead(void);

/* In main: the value that this expression had when the job first came here. */
#define filch_once(expression)                                            \
	__extension__({                                                   \
		FILCH__AUTO filch__drawn = (expression);                  \
		filch__once((void *)&filch__drawn, sizeof(filch__drawn)); \
		filch__drawn;                                             \
	})

#ifdef __cplusplus
}
#define FILCH__AUTO auto
#else
#define FILCH__AUTO __auto_type
#endif

#endif
