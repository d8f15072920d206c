/* SPDX-License-Identifier: MIT */
/* The blobs that a task, or main, holds. In a worker all here needs its lock. */
#ifndef SCHED_HOLD_H
#define SCHED_HOLD_H

#include "recovery/handle.h"

struct holds {
	struct idmap blobs;  /* each counted, since two handles may have one content */
	struct idmap drafts; /* by address */
};

/* Hold each blob in @value. @source is the fact that it came with, if there is one. */
void holds_take(struct holds *holds, const void *value, size_t size, struct id source);
void holds_release(struct holds *holds, struct id blob);
void holds_clear(struct holds *holds);

static inline bool holds_any(const struct holds *holds)
{
	return holds->blobs.size || holds->drafts.size;
}

/* Returns NULL, with errno set, if there is no room. */
void *holds_alloc(struct holds *holds, size_t size);
/* Whether @memory is an unsealed blob of @holds, and of what size. */
bool holds_draft(const struct holds *holds, const void *memory, size_t *size);
/* @id is that of the bytes, and @nests whether there are handles in them. */
struct handle holds_seal(struct holds *holds, void *memory, struct id id, bool nests);

/* A blob's bytes, or NULL. The first needs no lock, and knows only those found before. */
const void *blob_recall(const struct handle *handle);
const void *blob_locate(const struct handle *handle);

/* The hub holds the blobs of each value that it sends us. Let go of them. */
void blobs_let_go(const void *value, size_t size);

#endif
