/* SPDX-License-Identifier: MIT */
/* Blobs on their way to the store and back, as runs of FACT_BLOB. */
#ifndef RECOVERY_BLOB_STORE_H
#define RECOVERY_BLOB_STORE_H

#include "recovery/facts.h"

void blob_load(const struct fact_blob *chunk);

/* After loading: whether every blob that @value needs came back whole. */
bool blobs_whole(const void *value, size_t size);

/* How many bytes of the blobs that @value needs the store lacks. */
uint64_t blobs_unstored(const void *value, size_t size);

/* Begin to hand over the blobs of @value, which the caller keeps pinned meanwhile. */
void blobs_begin_storing(const void *value, size_t size);

/* Write the next chunk to @fact. Returns its size, or 0 after the last. */
size_t blobs_next_chunk(void *fact);

/* The store starts again from nothing. */
void blobs_rewind(void);

#endif
