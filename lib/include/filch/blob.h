/* SPDX-License-Identifier: MIT */
/* Blobs: immutable data of any size, named by its content. Include <filch.h>. */
#ifndef FILCH_BLOB_H
#define FILCH_BLOB_H

#include <filch/hot.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A plain value, for arguments, results, checkpoints and other blobs. A task holds the blobs
 * that it makes or gets from its children until it returns; main holds them until it ends.
 */
typedef struct {
	uint64_t filch__mark, filch__size, filch__id[2];
} filch_blob;

/* A blob with a copy of these bytes. */
FILCH__API filch_blob filch_blob_from(const void *data, size_t size);

/* Without the copy: fill the memory, aligned to 64 bytes, then seal it and leave it alone. */
FILCH__API void *filch_blob_alloc(size_t size);
FILCH__API filch_blob filch_blob_seal(void *memory);

FILCH__API const void *filch_blob_data(filch_blob blob);

FILCH__INLINE size_t filch_blob_size(filch_blob blob)
{
	return blob.filch__size;
}

/* Let go of a blob early. For one that the caller does not hold, this does nothing. */
FILCH__API void filch_blob_release(filch_blob blob);

#ifdef __cplusplus
}
#endif

#endif
