/* SPDX-License-Identifier: MIT */
/* The way of facts to the store and back. */
#ifndef RECOVERY_ARCHIVE_H
#define RECOVERY_ARCHIVE_H

#include "recovery/facts.h"

struct archive_rules {
	double overhead;
	bool (*drops)(struct id uses, uint32_t epoch); /* whether a stored result is disowned */
};

void archive_start(const struct archive_rules *rules);

/* Take one stored fact. */
void archive_load(const void *fact, size_t size);

/* After the last. @loose gets the tasks that have facts below them but lost their link. */
void archive_loaded(struct idmap *loose);

size_t archive_next(void *fact);
/* How many bytes of blobs archive_next() has given. */
uint64_t archive_handed(void);
void archive_rewind(void);
uint64_t archive_bytes(void);

#endif
