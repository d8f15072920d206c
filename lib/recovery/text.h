/* SPDX-License-Identifier: MIT */
/* The streams that tasks printed. A piece never changes once it is here. */
#ifndef RECOVERY_TEXT_H
#define RECOVERY_TEXT_H

#include "recovery/facts.h"

struct piece {
	uint64_t at;
	uint64_t spooled;
	uint64_t sound_from; /* while loading: all from here to the piece's end can be read */
	struct span splice;  /* its stream is 0 for text */
	uint32_t size;
};

/* Learn a fact_text or fact_splice, in any order, any number of times. */
void text_add(const struct message *fact);

/* The piece that holds position @at, or NULL. It is good until the next text_add(). */
const struct piece *text_find(uint64_t stream, uint64_t at);

/* Where the pieces that follow each other from @at on end. */
uint64_t text_end(uint64_t stream, uint64_t at);

/* Write @piece of @stream to @fact. Returns its size. */
size_t text_fact(uint64_t stream, const struct piece *piece, void *fact);

/* Whether all of @span was here at the last text_review(). It also marks its streams as needed. */
bool text_whole(const struct span *span);
void text_review(void);

/* Drop the streams that text_whole() did not come by. */
void text_drop_unneeded(void);
void text_clear(void);

/* Every node has @span: no mirror needs its streams. */
void text_settle(const struct span *span);

/* Write the next fact that @sink lacks to @fact. Returns its size, or 0. */
size_t text_next_unsaved(enum fact_sink sink, void *fact);
void text_mark_all(enum fact_sink sink, bool saved);
uint64_t text_bytes(void);

#endif
