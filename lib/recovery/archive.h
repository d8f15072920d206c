/* SPDX-License-Identifier: MIT */
/* The way of facts to a sink and back. */
#ifndef RECOVERY_ARCHIVE_H
#define RECOVERY_ARCHIVE_H

#include "recovery/facts.h"

struct archive_rules {
	double overhead;
	bool (*drops)(struct id uses, uint32_t epoch); /* whether a stored result is disowned */
};

void archive_start(const struct archive_rules *rules);

bool fact_well_formed(const struct message *fact, size_t size);

/* A result that was pruned by a best value is wrong without a solution at least as good. */
bool bounds_hold(const struct fact_result *result);

/* Take one fact that a sink had, and after the last, admit the results that came back whole. */
void archive_take(enum fact_sink sink, const void *fact, size_t size);
void archive_admit(void);

/* Write the next fact that @sink lacks to @fact. Returns its size, or 0. */
size_t archive_give(enum fact_sink sink, void *fact);
void archive_restart(enum fact_sink sink);
uint64_t archive_live(enum fact_sink sink);

/* The same for the stores. @loose gets the tasks that have facts below them but lost their link. */
void archive_load(const void *fact, size_t size);
void archive_loaded(struct idmap *loose);

/* How many bytes of blobs have been given to stores. */
uint64_t archive_handed(void);

#endif
