/* SPDX-License-Identifier: MIT */
/* Which task spawns or calls which, noted at compile time for --redo. Internal. */
#ifndef FILCH_CALLS_H
#define FILCH_CALLS_H

/* @expression, in the body of a task, starts the task @callee. */
#define FILCH__CALLS(callee, expression) expression

#endif
