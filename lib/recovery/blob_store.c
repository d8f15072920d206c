// SPDX-License-Identifier: MIT
#include "recovery/blob_store.h"

#include <sys/param.h>

#define CHUNK_BYTES (192 * KIB)
#define BIT(sink) (UINT32_C(1) << (sink))

static struct cursor {
	struct blob_list storing;
	uint64_t offset;
} cursors[NR_SINKS];

static struct blob_list found;

static void append(struct blob_list *list, struct blob *blob)
{
	list->blobs = xgrow(list->blobs, list->count, &list->room, sizeof(void *));
	list->blobs[list->count++] = blob;
}

static void mark_stored(struct blob *blob, enum fact_sink sink)
{
	blobs_stored_bytes[sink] += blob->stored_in & BIT(sink) ? 0 : blob->size;
	blob->stored_in |= BIT(sink);
}

static char *gathered(const struct blob *blob)
{
	return (char *)heap_writable(blob->arriving) + sizeof(struct blob_label);
}

/* A blob's name is the checksum of all its chunks. */
void blob_check(struct blob *blob)
{
	struct handle handle;

	if (blob->arriving != NOWHERE && id_equal(id_of(gathered(blob), blob->size), blob->id)) {
		blob_settle(blob, blob->arriving, blob->size);
		blob->arriving = NOWHERE;
		for_each_handle(&handle, blob_bytes(blob), blob->size)
			blob_nest(blob, handle.id);
		if (blob->from_store)
			mark_stored(blob, SINK_STORE);
	}
	blob->from_store = false;
	blob_drop_arriving(blob);
}

/* List the blobs that @value needs: those that none of @sinks has; with 0, those that we lack. */
static void reach(struct blob_list *list, uint32_t sinks, const void *value, size_t size)
{
	static uint64_t visit;
	struct handle handle;
	size_t kept = 0;

	visit++;
	list->count = 0;
	for_each_handle(&handle, value, size)
		append(list, blob_find_or_make(handle.id));
	for (size_t i = 0; i < list->count; i++) {
		struct blob *blob = list->blobs[i];
		bool here;

		if (blob->visited == visit)
			continue;
		blob->visited = visit;
		if (blob->unchecked)
			blob_check(blob);
		here = blob->place != NOWHERE;
		if (sinks ? here && !(blob->stored_in & sinks) : !here)
			list->blobs[kept++] = blob;
		for (size_t j = 0; j < blob->nr_inner; j++)
			append(list, blob->inner[j]);
	}
	list->count = kept;
}

bool blob_gather(struct blob *blob, const struct fact_blob *chunk)
{
	size_t size = chunk->head.size - sizeof(*chunk);

	if (blob->place != NOWHERE)
		return true;
	if (blob->arriving == NOWHERE) {
		blob->size = chunk->size;
		blob->arriving = heap_alloc(sizeof(struct blob_label) + chunk->size);
	}
	if (blob->arriving == NOWHERE)
		return false;
	if (chunk->offset <= blob->size && size <= blob->size - chunk->offset) {
		heap_populate(gathered(blob) + chunk->offset, size);
		memcpy(gathered(blob) + chunk->offset, chunk->bytes, size);
	}
	return true;
}

void blob_load(enum fact_sink sink, const struct fact_blob *chunk)
{
	struct blob *blob = blob_find_or_make(chunk->id);

	if (!blob_gather(blob, chunk) && !chunk->offset)
		say("no room for a saved blob (%m); it will be computed again");
	blob->unchecked = blob->arriving != NOWHERE;
	blob->from_store = sink == SINK_STORE;
}

const struct blob_list *blobs_missing(const void *value, size_t size)
{
	reach(&found, 0, value, size);
	return &found;
}

uint64_t blobs_unstored(const void *value, size_t size)
{
	uint64_t bytes = 0;

	reach(&found, ~BIT(SINK_MIRROR), value, size);
	for (size_t i = 0; i < found.count; i++)
		bytes += found.blobs[i]->size;
	return bytes;
}

void blobs_begin_storing(enum fact_sink sink, const void *value, size_t size)
{
	reach(&cursors[sink].storing, BIT(sink), value, size);
	cursors[sink].offset = 0;
}

void blob_chunk(const struct blob *blob, uint64_t offset, struct fact_blob *chunk)
{
	size_t size = sizeof(struct fact_blob) + MIN(blob->size - offset, CHUNK_BYTES);

	*chunk = (struct fact_blob){ { FACT_BLOB, size }, blob->id, blob->size, offset };
}

size_t blobs_next_chunk(enum fact_sink sink, void *fact)
{
	struct cursor *cursor = &cursors[sink];
	struct fact_blob *chunk = fact;
	struct blob *blob;
	size_t size;

	if (!cursor->storing.count)
		return 0;
	blob = cursor->storing.blobs[cursor->storing.count - 1];
	mark_stored(blob, sink);
	blob_chunk(blob, cursor->offset, chunk);
	size = chunk->head.size - sizeof(*chunk);
	memcpy(chunk->bytes, (char *)blob_bytes(blob) + cursor->offset, size);
	cursor->offset += size;
	if (cursor->offset == blob->size) {
		cursor->storing.count--;
		cursor->offset = 0;
	}
	return chunk->head.size;
}

void blobs_rewind(enum fact_sink sink)
{
	blobs_mark_unstored(sink);
	cursors[sink].storing.count = 0;
}
