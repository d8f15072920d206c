/* SPDX-License-Identifier: MIT */
/* Blobs on their way to a sink or another node, and back, as runs of FACT_BLOB. */
#ifndef RECOVERY_BLOB_STORE_H
#define RECOVERY_BLOB_STORE_H

#include "recovery/blobs.h"

struct blob_list {
	struct blob **blobs;
	size_t count, room;
};

/* The header of @blob's chunk at @offset. Its bytes are to follow. */
void blob_chunk(const struct blob *blob, uint64_t offset, struct fact_blob *chunk);

/* Gather a chunk of @blob. Returns false, with errno set, if there is no room for it. */
bool blob_gather(struct blob *blob, const struct fact_blob *chunk);

/* What was gathered becomes the blob, if it is whole. */
void blob_check(struct blob *blob);

/* Gather a chunk that a sink had. It is checked when it is needed. */
void blob_load(enum fact_sink sink, const struct fact_blob *chunk);

/* The blobs that @value needs and this node lacks. The list is good until the next call. */
const struct blob_list *blobs_missing(const void *value, size_t size);

/* How many bytes of the blobs that @value needs no store has. */
uint64_t blobs_unstored(const void *value, size_t size);

/* Begin to hand over the blobs of @value, which the caller keeps pinned meanwhile. */
void blobs_begin_storing(enum fact_sink sink, const void *value, size_t size);

/* Write the next chunk to @fact. Returns its size, or 0 after the last. */
size_t blobs_next_chunk(enum fact_sink sink, void *fact);

/* The sink starts again from nothing. */
void blobs_rewind(enum fact_sink sink);

#endif
