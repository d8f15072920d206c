// SPDX-License-Identifier: MIT
#include "recovery/blob_store.h"

#include <sys/param.h>

#include "recovery/blobs.h"

#define CHUNK_BYTES (192 * KIB)

struct blob_list {
	struct blob **blobs;
	size_t count, room;
};

static struct blob_list found, storing;
static uint64_t generation = 1, offset;

static void append(struct blob_list *list, struct blob *blob)
{
	list->blobs = xgrow(list->blobs, list->count, &list->room, sizeof(void *));
	list->blobs[list->count++] = blob;
}

/* A blob's name is the checksum of all its chunks. */
static void check(struct blob *blob)
{
	struct handle handle;

	blob->unchecked = false;
	if (!id_equal(id_of(blob_bytes(blob), blob->size), blob->id)) {
		blob_unsettle(blob);
		return;
	}
	for_each_handle(&handle, blob_bytes(blob), blob->size)
		blob_nest(blob, handle.id);
	blob->stored_in = generation;
	blobs_stored_bytes += blob->size;
}

/* List the blobs that @value needs and the store lacks. Returns whether all it needs are here. */
static bool reach(struct blob_list *list, const void *value, size_t size)
{
	static uint64_t visit;
	struct handle handle;
	bool whole = true;
	size_t kept = 0;

	visit++;
	list->count = 0;
	for_each_handle(&handle, value, size)
		append(list, blob_find_or_make(handle.id));
	for (size_t i = 0; i < list->count; i++) {
		struct blob *blob = list->blobs[i];

		if (blob->visited == visit)
			continue;
		blob->visited = visit;
		if (blob->unchecked)
			check(blob);
		whole &= blob->place != NOWHERE;
		if (blob->place != NOWHERE && blob->stored_in != generation)
			list->blobs[kept++] = blob;
		for (size_t j = 0; j < blob->nr_inner; j++)
			append(list, blob->inner[j]);
	}
	list->count = kept;
	return whole;
}

void blob_load(const struct fact_blob *chunk)
{
	size_t size = chunk->head.size - sizeof(*chunk);
	struct blob *blob = blob_find_or_make(chunk->id);

	if (blob->place == NOWHERE) {
		uint64_t place = heap_alloc(sizeof(struct blob_label) + chunk->size);

		if (place == NOWHERE) {
			if (!chunk->offset)
				say("no room for a stored blob (%m); it will be computed again");
			return;
		}
		blob_settle(blob, place, chunk->size);
		blob->unchecked = true;
	}
	if (chunk->offset <= blob->size && size <= blob->size - chunk->offset)
		memcpy((char *)blob_bytes(blob) + chunk->offset, chunk->bytes, size);
}

bool blobs_whole(const void *value, size_t size)
{
	return reach(&found, value, size);
}

uint64_t blobs_unstored(const void *value, size_t size)
{
	uint64_t bytes = 0;

	reach(&found, value, size);
	for (size_t i = 0; i < found.count; i++)
		bytes += found.blobs[i]->size;
	return bytes;
}

void blobs_begin_storing(const void *value, size_t size)
{
	reach(&storing, value, size);
	offset = 0;
}

size_t blobs_next_chunk(void *fact)
{
	struct fact_blob *chunk = fact;
	struct blob *blob;
	size_t size;

	if (!storing.count)
		return 0;
	blob = storing.blobs[storing.count - 1];
	if (!offset) {
		blobs_stored_bytes += blob->stored_in ? 0 : blob->size;
		blob->stored_in = generation;
	}
	size = MIN(blob->size - offset, CHUNK_BYTES);
	*chunk = (struct fact_blob){
		{ FACT_BLOB, sizeof(*chunk) + size }, blob->id, blob->size, offset
	};
	memcpy(chunk->bytes, (char *)blob_bytes(blob) + offset, size);
	offset += size;
	if (offset == blob->size) {
		storing.count--;
		offset = 0;
	}
	return chunk->head.size;
}

void blobs_rewind(void)
{
	generation++;
	storing.count = 0;
}
