/* SPDX-License-Identifier: MIT */
/* Blob handles, and finding them in values whose types we do not know. */
#ifndef RECOVERY_HANDLE_H
#define RECOVERY_HANDLE_H

#include <string.h>

#include "base/id.h"
#include "pool/heap.h"

#define HANDLE_MARK UINT64_C(0xb10b5f17c4a9e3d7)

/* A filch_blob. */
struct handle {
	uint64_t mark, size;
	struct id id;
};

/* This precedes a blob's bytes in the heap for as long as they are that blob's. */
struct blob_label {
	_Alignas(HEAP_ALIGN) struct id key;
	uint64_t size;
};

static inline struct blob_label label_for(struct id id, uint64_t size)
{
	return (struct blob_label){ { ~id.lo, ~id.hi }, size };
}

/* Find the next handle in @data from *@at on. Bytes that only look like one do no harm. */
static inline bool next_handle(const void *data, size_t size, size_t *at, struct handle *handle)
{
	const uint64_t mark = HANDLE_MARK;
	const char *found;

	if (size - *at >= sizeof(*handle)) {
		found = memmem((const char *)data + *at,
			       size - *at - (sizeof(*handle) - sizeof(mark)), &mark, sizeof(mark));
		if (!found)
			return false;
		memcpy(handle, found, sizeof(*handle));
		*at = (size_t)(found - (const char *)data) + sizeof(mark);
		return true;
	}
	return false;
}

#define for_each_handle(handle, data, size) \
	for (size_t at_ = 0; next_handle(data, size, &at_, handle);)

static inline bool has_handles(const void *data, size_t size)
{
	struct handle handle;
	size_t at = 0;

	return next_handle(data, size, &at, &handle);
}

#endif
