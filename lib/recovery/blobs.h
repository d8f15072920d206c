/* SPDX-License-Identifier: MIT */
/*
 * The node's blobs, and what keeps each alive: a holder (a worker's seat, or main), a fact in
 * the table, or another blob. A claim may arrive before the blob that it is for.
 */
#ifndef RECOVERY_BLOBS_H
#define RECOVERY_BLOBS_H

#include "base/options.h"
#include "recovery/facts.h"
#include "recovery/handle.h"

#define HOLDER_MAIN WORKERS_MAX

struct blob {
	struct id id;
	uint64_t size, place; /* NOWHERE while only claims on it are known */
	uint64_t claims;
	struct blob **inner; /* those whose handles it holds */
	size_t nr_inner;
	bool dying, released_again;
	struct blob *next_dying;
	/* For blob_store.c. */
	uint64_t arriving; /* where its chunks are gathered, or NOWHERE */
	uint64_t visited;
	uint32_t stored_in; /* a bit for each sink */
	bool unchecked, from_store;
	/* For cluster/. */
	uint64_t origin; /* a node that has it, or knows which does; 0 if it was never abroad */
	bool lost, used;
};

struct blob *blob_find(struct id id);
struct blob *blob_find_or_make(struct id id);
void *blob_bytes(const struct blob *blob);
/* Make @blob, which has no place, live at @place. */
void blob_settle(struct blob *blob, uint64_t place, uint64_t size);
void blob_drop_arriving(struct blob *blob);
void blob_claim(struct blob *blob, int change);
void blob_nest(struct blob *outer, struct id inner);

/* Take one of a holder's messages that need no answer. */
void blobs_receive(unsigned int holder, const struct msg_blob *message);
/* Turn a MSG_ALLOC or MSG_LOCATE into its MSG_PLACE. */
void blobs_answer(unsigned int holder, struct msg_blob *question);

/* For each handle in a value. */
void blobs_pin(const void *value, size_t size, int change);
void blobs_hold(unsigned int holder, const void *value, size_t size);

/* A holder has died. What it held lasts until the second blobs_expire(), for its heirs. */
void blobs_orphan(unsigned int holder);
void blobs_expire(void);

/*
 * A release can overtake a claim in another worker's queue. So: condemn the unclaimed, read
 * every queue once more, and then free those still unclaimed. The first says if there are any.
 */
bool blobs_condemn(void);
void blobs_collect(void);
/* Both, until nothing is left to free: for when no worker runs. */
void blobs_tidy(void);

/* The bytes of live blobs that have been given to each sink. */
extern uint64_t blobs_stored_bytes[NR_SINKS];
void blobs_mark_unstored(enum fact_sink sink);

#endif
