/* SPDX-License-Identifier: MIT */
/*
 * filch runs task programs, and finishes them whatever dies. See filch(3).
 *
 *	FILCH_TASK(long, fib, (int, n))
 *	{
 *		if (n < 2)
 *			return n;
 *		FILCH_FUTURE(fib) a = filch_spawn(fib, n - 1);
 *		long b = filch_call(fib, n - 2);
 *		return filch_join(fib, a) + b;
 *	}
 *
 * Names with a double underscore are internal.
 */
#ifndef FILCH_H
#define FILCH_H

#include <filch/blob.h>
#include <filch/calls.h>
#include <filch/long.h>
#include <filch/loop.h>
#include <filch/search.h>
#include <filch/task.h>

/* The most bytes that a task's arguments, or its result, may take. */
#define FILCH_VALUE_MAX FILCH__VALUE_MAX

/* A task for this file: its result, its name, then up to 8 of (type, name). The body follows. */
#define FILCH_TASK(ret, name, ...)                                 \
	FILCH__TYPES(ret, name, ##__VA_ARGS__)                     \
	FILCH__PROTOTYPES(static inline, ret, name, ##__VA_ARGS__) \
	FILCH__DESCRIPTOR(static, ret, name, ##__VA_ARGS__)        \
	FILCH__OPERATIONS(ret, name, ##__VA_ARGS__)                \
	FILCH__COPIES(static inline, ret, name, ##__VA_ARGS__)

/* A task that is used before its body, or from other files: declare it, and define it once. */
#define FILCH_DECLARE(ret, name, ...)                              \
	FILCH__TYPES(ret, name, ##__VA_ARGS__)                     \
	FILCH__PROTOTYPES(FILCH__EXTERN, ret, name, ##__VA_ARGS__) \
	FILCH__EXTERN struct filch__task filch__task_##name;       \
	FILCH__OPERATIONS(ret, name, ##__VA_ARGS__)                \
	FILCH__EXTERN struct filch__task filch__task_##name

#define FILCH_DEFINE(ret, name, ...)                  \
	FILCH__DESCRIPTOR(, ret, name, ##__VA_ARGS__) \
	FILCH__COPIES(, ret, name, ##__VA_ARGS__)

/* What filch_spawn() gives. It is joined at most once, by the task that spawned it. */
#define FILCH_FUTURE(name) union filch__future_##name

/* These three are for the body of a task. */
#define filch_spawn(name, ...) \
	FILCH__CALLS(name, filch__spawn_##name(filch_only_in_a_task __VA_OPT__(, ) __VA_ARGS__))
#define filch_call(name, ...) \
	FILCH__CALLS(name, filch__call_##name(filch_only_in_a_task __VA_OPT__(, ) __VA_ARGS__))
#define filch_join(name, future) filch__join_##name(filch_only_in_a_task, future)

/* Run a task to its end and give its result. If it cannot finish, say why and exit. */
#define filch_run(name, ...) filch__run_##name(__VA_ARGS__)

/* The same, but return 0 or the exit status. @result may be NULL. */
#define filch_try_run(name, result, ...) filch__try_##name(result __VA_OPT__(, ) __VA_ARGS__)

#endif
