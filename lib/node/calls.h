/* SPDX-License-Identifier: MIT */
/* The program's call graph, from the notes of <filch/calls.h>. */
#ifndef NODE_CALLS_H
#define NODE_CALLS_H

#include "base/base.h"

/* Visit each place that starts a task. @caller is NULL where it could be any task. */
void calls_for_each(void (*visit)(const char *caller, const char *callee));

#endif
