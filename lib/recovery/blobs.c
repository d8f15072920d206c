// SPDX-License-Identifier: MIT
#include "recovery/blobs.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

struct holder {
	struct idmap counts; /* by blob: a struct hold */
	struct idmap drafts; /* by place: a blob that is not sealed yet */
	struct holder *next;
};

struct hold {
	struct blob *blob;
	uint64_t count;
};

static struct {
	struct idmap all;
	struct holder holders[HOLDER_MAIN + 1];
	struct holder *orphans, *old_orphans;
	struct blob *unclaimed, *condemned;
} blobs;

uint64_t blobs_stored_bytes[NR_SINKS];

static void unclaim(struct blob *blob, uint64_t count)
{
	blob->claims -= count;
	blob->released_again = true;
	if (blob->claims || blob->dying)
		return;
	blob->dying = true;
	blob->next_dying = blobs.unclaimed;
	blobs.unclaimed = blob;
}

struct blob *blob_find(struct id id)
{
	return idmap_get(&blobs.all, id);
}

struct blob *blob_find_or_make(struct id id)
{
	struct blob *blob = blob_find(id);

	if (blob)
		return blob;
	blob = xmemdup(&(struct blob){ .id = id, .place = NOWHERE, .arriving = NOWHERE },
		       sizeof(*blob));
	idmap_put(&blobs.all, id, blob);
	unclaim(blob, 0);
	return blob;
}

void *blob_bytes(const struct blob *blob)
{
	return (struct blob_label *)heap_writable(blob->place) + 1;
}

/* While the label is off, workers must ask us where the blob is. */
static void label(const struct blob *blob, bool on)
{
	if (blob->place != NOWHERE)
		*(struct blob_label *)heap_writable(blob->place) =
			on ? label_for(blob->id, blob->size) : (struct blob_label){ 0 };
	atomic_thread_fence(memory_order_seq_cst);
}

void blob_settle(struct blob *blob, uint64_t place, uint64_t size)
{
	blob->place = place;
	blob->size = size;
	label(blob, true);
}

static void unsettle(struct blob *blob)
{
	if (blob->place == NOWHERE)
		return;
	label(blob, false);
	heap_free(blob->place, sizeof(struct blob_label) + blob->size);
	for (enum fact_sink sink = 0; sink < NR_SINKS; sink++)
		blobs_stored_bytes[sink] -= blob->stored_in >> sink & 1 ? blob->size : 0;
}

void blobs_mark_unstored(enum fact_sink sink)
{
	struct blob *blob;

	idmap_for_each(blob, &blobs.all)
		blob->stored_in &= ~(UINT32_C(1) << sink);
	blobs_stored_bytes[sink] = 0;
}

void blob_drop_arriving(struct blob *blob)
{
	if (blob->arriving != NOWHERE)
		heap_free(blob->arriving, sizeof(struct blob_label) + blob->size);
	blob->arriving = NOWHERE;
	blob->unchecked = false;
}

void blob_claim(struct blob *blob, int change)
{
	if (change > 0)
		blob->claims++;
	else
		unclaim(blob, 1);
}

void blob_nest(struct blob *outer, struct id id)
{
	struct blob *inner = blob_find_or_make(id);

	if (!(outer->nr_inner & (outer->nr_inner + 1)))
		outer->inner = xrealloc(outer->inner, (2 * outer->nr_inner + 1) * sizeof(void *));
	outer->inner[outer->nr_inner++] = inner;
	inner->claims++;
}

static void destroy(struct blob *blob)
{
	unsettle(blob);
	blob_drop_arriving(blob);
	while (blob->nr_inner)
		unclaim(blob->inner[--blob->nr_inner], 1);
	free(blob->inner);
	free(blob);
}

static void hold(struct holder *holder, struct id id)
{
	struct hold *held = idmap_get(&holder->counts, id);

	if (!held) {
		held = xmemdup(&(struct hold){ blob_find_or_make(id), 0 }, sizeof(*held));
		idmap_put(&holder->counts, id, held);
	}
	held->count++;
	held->blob->claims++;
}

static void release(struct holder *holder, struct id id)
{
	struct hold *held = idmap_get(&holder->counts, id);

	if (!held)
		return;
	unclaim(held->blob, 1);
	if (!--held->count)
		free(idmap_take(&holder->counts, id));
}

static void seal(struct holder *holder, struct blob *draft, struct id id)
{
	struct blob *blob = blob_find_or_make(id);

	hold(holder, id);
	if (blob->place == NOWHERE) {
		blob_drop_arriving(blob);
		blob_settle(blob, draft->place, draft->size);
		blob->inner = draft->inner;
		blob->nr_inner = draft->nr_inner;
		*draft = (struct blob){ .place = NOWHERE, .arriving = NOWHERE };
	}
	destroy(draft);
}

void blobs_receive(unsigned int index, const struct msg_blob *message)
{
	struct holder *holder = &blobs.holders[index];
	struct id place = { message->place, 0 };

	if (message->head.kind == MSG_HOLD)
		hold(holder, message->id);
	else if (message->head.kind == MSG_RELEASE)
		release(holder, message->id);
	else if (!idmap_get(&holder->drafts, place))
		return;
	else if (message->head.kind == MSG_NEST)
		blob_nest(idmap_get(&holder->drafts, place), message->id);
	else if (message->head.kind == MSG_SEAL)
		seal(holder, idmap_take(&holder->drafts, place), message->id);
	else if (message->head.kind == MSG_ABANDON)
		destroy(idmap_take(&holder->drafts, place));
}

void blobs_answer(unsigned int holder, struct msg_blob *question)
{
	struct blob *blob;

	if (question->head.kind == MSG_LOCATE) {
		blob = blob_find(question->id);
		question->place = blob && blob->claims && blob->size == question->size ?
					  blob->place :
					  NOWHERE;
	} else {
		question->place = heap_alloc(sizeof(struct blob_label) + question->size);
		question->error = errno;
		if (question->place != NOWHERE) {
			blob = xalloc(sizeof(*blob));
			*blob = (struct blob){ .size = question->size,
					       .place = question->place,
					       .arriving = NOWHERE };
			idmap_put(&blobs.holders[holder].drafts, (struct id){ blob->place, 0 },
				  blob);
		}
	}
	question->head.kind = MSG_PLACE;
}

void blobs_pin(const void *value, size_t size, int change)
{
	struct handle handle;

	for_each_handle(&handle, value, size)
		blob_claim(blob_find_or_make(handle.id), change);
}

void blobs_hold(unsigned int holder, const void *value, size_t size)
{
	struct handle handle;

	for_each_handle(&handle, value, size)
		hold(&blobs.holders[holder], handle.id);
}

void blobs_orphan(unsigned int index)
{
	struct holder *holder = &blobs.holders[index];

	if (!holder->counts.size && !holder->drafts.size)
		return;
	holder->next = blobs.orphans;
	blobs.orphans = xmemdup(holder, sizeof(*holder));
	*holder = (struct holder){ 0 };
}

void blobs_expire(void)
{
	while (blobs.old_orphans) {
		struct holder *holder = blobs.old_orphans;
		struct blob *draft;
		struct hold *held;

		idmap_for_each(held, &holder->counts) {
			unclaim(held->blob, held->count);
			free(held);
		}
		idmap_for_each(draft, &holder->drafts)
			destroy(draft);
		idmap_clear(&holder->counts);
		idmap_clear(&holder->drafts);
		blobs.old_orphans = holder->next;
		free(holder);
	}
	blobs.old_orphans = blobs.orphans;
	blobs.orphans = NULL;
}

bool blobs_condemn(void)
{
	if (!blobs.condemned) {
		blobs.condemned = blobs.unclaimed;
		blobs.unclaimed = NULL;
	}
	/* One that is claimed and released again from here on needs a round of its own. */
	for (struct blob **at = &blobs.condemned, *blob; (blob = *at);) {
		if (blob->claims) {
			*at = blob->next_dying;
			blob->dying = false;
		} else {
			blob->released_again = false;
			label(blob, false);
			at = &blob->next_dying;
		}
	}
	return blobs.condemned;
}

void blobs_collect(void)
{
	while (blobs.condemned) {
		struct blob *blob = blobs.condemned;

		blobs.condemned = blob->next_dying;
		blob->dying = false;
		if (!blob->claims && !blob->released_again) {
			destroy(idmap_take(&blobs.all, blob->id));
			continue;
		}
		label(blob, true);
		unclaim(blob, 0);
	}
}

void blobs_tidy(void)
{
	while (blobs_condemn())
		blobs_collect();
}
