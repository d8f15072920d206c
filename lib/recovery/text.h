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

/* Whether all of @span is here. For use after loading: it also marks its streams as needed. */
bool text_whole(const struct span *span);

/* Drop the streams that text_whole() did not come by. */
void text_drop_unneeded(void);
void text_clear(void);

/* Write the next fact that the store lacks to @fact. Returns its size, or 0. */
size_t text_next_unsaved(void *fact);
void text_mark_all(bool saved);
uint64_t text_bytes(void);

#endif
