/* SPDX-License-Identifier: MIT */
/* A run's standard output, in join order, each byte once, as soon as all before it is known. */
#ifndef RECOVERY_SHOW_H
#define RECOVERY_SHOW_H

#include "recovery/facts.h"

/* How far an unfinished task has come: its stream, and the child that it goes on with. */
struct glimpse {
	uint64_t stream, waits_at;
	struct id waits_for;
};

void show_start(struct id root);

/* In place of a root's output, give @span. */
void show_span(const struct span *span);

/* Of a task that a worker of this node holds. Its stream is 0 if none does. */
struct glimpse glimpse_of(struct id task);

/* Ask @elsewhere about the others. */
void show_follow(struct glimpse (*elsewhere)(struct id task));

/* The unfinished tasks that the walk is in, from the root down; *@at starts as 0. */
bool show_next_trusted(size_t *at, struct id *task, struct span *rest);

/* Copy the next bytes to @text, of TEXT_MAX bytes. Returns how many: 0 if none is known yet. */
size_t show_next(char *text);

/* For a run that ends early, once show_next() has no more: all that it gave, as one span. */
struct span show_so_far(uint64_t new_stream);

/* Whether the root has its result, and show_next() has given all of its output. */
bool show_done(void);

#endif
