/* SPDX-License-Identifier: MIT */
/* The way of facts to the store and back. */
#ifndef RECOVERY_ARCHIVE_H
#define RECOVERY_ARCHIVE_H

#include "recovery/facts.h"

/* Take one stored fact. */
void archive_load(const void *fact, size_t size);

/* After the last. @loose gets the tasks that have facts below them but lost their link. */
void archive_loaded(struct idmap *loose);

size_t archive_next(void *fact);
void archive_rewind(void);
uint64_t archive_bytes(void);

#endif
