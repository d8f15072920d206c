// SPDX-License-Identifier: MIT
#include "store/format.h"

#include <endian.h>
#include <string.h>

#include "base/id.h"

static const char magic[8] = "filchseg";

uint64_t hash_word(uint64_t word, uint64_t seed)
{
	word = htole64(word);
	return checksum(&word, sizeof(word), seed);
}

uint64_t segment_salt(uint64_t key, uint64_t segment)
{
	return hash_word(segment, key);
}

static uint64_t header_sum(const struct segment_header *header)
{
	return htole64(checksum(header, offsetof(struct segment_header, sum), 0));
}

void header_encode(struct segment_header *header, uint64_t salt)
{
	memcpy(header->magic, magic, sizeof(magic));
	header->version = htole64(SEGMENT_VERSION);
	header->owner = htole64(hash_word(0, salt));
	header->sum = header_sum(header);
}

enum header_kind header_decode(const struct segment_header *header, uint64_t salt)
{
	if (memcmp(header->magic, magic, sizeof(magic)) != 0 || header->sum != header_sum(header))
		return HEADER_DAMAGED;
	if (le64toh(header->version) > SEGMENT_VERSION)
		return HEADER_NEWER;
	return le64toh(header->owner) == hash_word(0, salt) ? HEADER_GOOD : HEADER_FOREIGN;
}

/* With the offset in the seed, a record is good in one place only: not inside a fact, say. */
static uint64_t record_seed(uint64_t salt, uint64_t offset, size_t size)
{
	uint64_t place[] = { htole64(offset), htole64(size) };

	return checksum(place, sizeof(place), salt);
}

void record_encode(void *record, uint64_t salt, uint64_t offset, const void *fact, size_t size)
{
	struct record_header *header = record;
	size_t padded = ALIGN_UP(size, RECORD_ALIGN);
	uint64_t seed = record_seed(salt, offset, size);
	char *body = (char *)(header + 1);

	memset(body + padded - RECORD_ALIGN, 0, RECORD_ALIGN);
	memcpy(body, fact, size);
	header->size = htole32((uint32_t)size);
	header->guard = htole32((uint32_t)seed);
	header->sum = htole64(checksum(body, padded, seed));
}

size_t record_decode(const void *record, size_t room, uint64_t salt, uint64_t offset)
{
	const struct record_header *header = record;
	uint64_t seed;
	size_t size;

	if (room < sizeof(*header))
		return 0;
	size = le32toh(header->size);
	if (!size || size > STORE_FACT_MAX || record_size(size) > room)
		return 0;
	seed = record_seed(salt, offset, size);
	if (le32toh(header->guard) != (uint32_t)seed ||
	    le64toh(header->sum) != checksum(header + 1, ALIGN_UP(size, RECORD_ALIGN), seed))
		return 0;
	return size;
}

static uint64_t mark_sum(const struct mark *mark, uint64_t key)
{
	return htole64(checksum(mark, offsetof(struct mark, sum), key));
}

struct mark mark_encode(uint64_t key, uint64_t segment, uint64_t length)
{
	struct mark mark = { .segment = htole64(segment), .length = htole64(length) };

	mark.sum = mark_sum(&mark, key);
	return mark;
}

bool mark_decode(struct mark *mark, uint64_t key)
{
	if (mark->sum != mark_sum(mark, key))
		return false;
	mark->segment = le64toh(mark->segment);
	mark->length = le64toh(mark->length);
	return true;
}
