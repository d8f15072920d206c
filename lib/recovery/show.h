/* SPDX-License-Identifier: MIT */
/* A run's standard output, in join order, each byte once, as soon as all before it is known. */
#ifndef RECOVERY_SHOW_H
#define RECOVERY_SHOW_H

#include "recovery/facts.h"

void show_start(struct id root);

/* Copy the next bytes to @text, of TEXT_MAX bytes. Returns how many: 0 if none is known yet. */
size_t show_next(char *text);

/* For a run that ends early, once show_next() has no more: all that it gave, as one span. */
struct span show_so_far(uint64_t new_stream);

/* Whether the root has its result, and show_next() has given all of its output. */
bool show_done(void);

#endif
