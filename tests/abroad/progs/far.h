/* SPDX-License-Identifier: MIT */
/* With one worker a node, a child that starts while its parent waits at a gate runs elsewhere. */
#ifndef TESTS_ABROAD_FAR_H
#define TESTS_ABROAD_FAR_H

#include <filch.h>

#include "harness/marks.h"

/* The child raises the flag of its own name. */
#define call_far(task, ...)                                               \
	__extension__({                                                   \
		FILCH_FUTURE(task) far_ = filch_spawn(task, __VA_ARGS__); \
                                                                          \
		flag_await(#task);                                        \
		filch_join(task, far_);                                   \
	})

/* In this order: a test may kill the node as soon as it sees the mark. */
static inline void arrive(const char *task)
{
	flag_raise(task);
	mark("%s", task);
}

#endif
