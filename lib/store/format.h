/* SPDX-License-Identifier: MIT */
/* What is on the media, as docs/store.md describes it. Integers are little-endian. */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include "store/store.h"

#define SEGMENT_VERSION 1
#define RECORD_ALIGN 8

/* Every version keeps this layout, so that an older reader can tell a newer format from damage. */
struct segment_header {
	char magic[8];
	uint64_t version;
	uint64_t owner; /* a hash of the salt */
	uint64_t sum;	/* of the fields above, unsalted */
};

/* The fact follows, padded with zeros to RECORD_ALIGN. */
struct record_header {
	uint32_t size;
	uint32_t guard; /* of size and place alone: a search through damage hashes no facts */
	uint64_t sum;	/* of the padded fact */
};

/*
 * A segment cannot tell that it was cut between two records, or deleted. The mark can: it
 * names the newest whole segment, and never claims a byte that is not yet durable.
 */
struct mark {
	uint64_t segment;
	uint64_t length; /* 0 if no segment is known to be whole; those after it are not */
	uint64_t sum;
};

static inline size_t record_size(size_t fact_size)
{
	return sizeof(struct record_header) + ALIGN_UP(fact_size, RECORD_ALIGN);
}

uint64_t hash_word(uint64_t word, uint64_t seed);
uint64_t segment_salt(uint64_t key, uint64_t segment);

enum header_kind {
	HEADER_GOOD,
	HEADER_DAMAGED,
	HEADER_FOREIGN,
	HEADER_NEWER
};

void header_encode(struct segment_header *header, uint64_t salt);
enum header_kind header_decode(const struct segment_header *header, uint64_t salt);

/* Fill the record_size(@size) bytes at @record, which belong at @offset of their segment. */
void record_encode(void *record, uint64_t salt, uint64_t offset, const void *fact, size_t size);

/* The size of the fact in the record that starts the @room bytes at @record; 0 if none does. */
size_t record_decode(const void *record, size_t room, uint64_t salt, uint64_t offset);

struct mark mark_encode(uint64_t key, uint64_t segment, uint64_t length);

/* Check @mark, and turn it to the host's byte order. */
bool mark_decode(struct mark *mark, uint64_t key);

#endif
