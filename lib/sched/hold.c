// SPDX-License-Identifier: MIT
#include "sched/hold.h"

#include <errno.h>
#include <stdlib.h>

#include "recovery/blobs.h"
#include "sched/worker.h"

#define RECALLED_MAX 16384

struct held {
	struct id id, source;
	uint64_t count;
};

struct draft {
	uint64_t place, size;
};

/* Where blobs were last seen. The label there says whether they still are. */
static const struct blob_label *_Atomic recalled[RECALLED_MAX];

static void tell(enum message_kind kind, struct id id, uint64_t place)
{
	struct msg_blob message = { { kind, sizeof(message) }, id, 0, place, 0 };

	if (kind == MSG_RELEASE)
		recalled[id.lo % RECALLED_MAX] = NULL;
	if (in_worker())
		post(&message.head);
	else
		blobs_receive(HOLDER_MAIN, &message);
	/* The driver takes a label off and then reads the queues; we do the reverse. */
	atomic_thread_fence(memory_order_seq_cst);
}

static uint64_t ask(enum message_kind kind, struct id id, uint64_t size)
{
	struct msg_blob question = { { kind, sizeof(question) }, id, size, 0, 0 };

	if (in_worker()) {
		mail_ask_place(&question);
	} else {
		blobs_tidy();
		blobs_answer(HOLDER_MAIN, &question);
	}
	if (question.place == NOWHERE)
		errno = (int)question.error;
	return question.place;
}

static void count(struct holds *holds, struct id id, struct id source)
{
	struct held *held = idmap_get(&holds->blobs, id);

	if (!held) {
		held = xalloc(sizeof(*held));
		idmap_put(&holds->blobs, id, held);
	}
	*held = (struct held){ id, source, held->count + 1 };
}

void holds_take(struct holds *holds, const void *value, size_t size, struct id source)
{
	struct handle handle;

	for_each_handle(&handle, value, size) {
		count(holds, handle.id, source);
		tell(MSG_HOLD, handle.id, 0);
	}
}

void holds_release(struct holds *holds, struct id blob)
{
	struct held *held = idmap_get(&holds->blobs, blob);

	if (!held)
		return;
	tell(MSG_RELEASE, blob, 0);
	if (!id_is_none(held->source))
		post_question(MSG_SPENT, held->source);
	if (!--held->count)
		free(idmap_take(&holds->blobs, blob));
}

void blobs_let_go(const void *value, size_t size)
{
	struct handle handle;

	for_each_handle(&handle, value, size)
		tell(MSG_RELEASE, handle.id, 0);
}

void holds_clear(struct holds *holds)
{
	struct draft *draft;
	struct held *held;

	idmap_for_each(held, &holds->blobs) {
		while (held->count--)
			tell(MSG_RELEASE, held->id, 0);
		free(held);
	}
	idmap_for_each(draft, &holds->drafts) {
		tell(MSG_ABANDON, (struct id){ 0 }, draft->place);
		free(draft);
	}
	idmap_clear(&holds->blobs);
	idmap_clear(&holds->drafts);
}

static struct id key_of(const void *memory)
{
	return (struct id){ (uintptr_t)memory, 0 };
}

void *holds_alloc(struct holds *holds, size_t size)
{
	struct draft draft = { NOWHERE, size };
	struct blob_label *label;

	errno = EFBIG;
	if (size < SIZE_MAX / 2)
		draft.place = ask(MSG_ALLOC, (struct id){ 0 }, size);
	label = draft.place == NOWHERE ? NULL : heap_writable(draft.place);
	if (!label)
		return NULL;
	idmap_put(&holds->drafts, key_of(label + 1), xmemdup(&draft, sizeof(draft)));
	return label + 1;
}

bool holds_draft(const struct holds *holds, const void *memory, size_t *size)
{
	const struct draft *draft = idmap_get(&holds->drafts, key_of(memory));

	*size = draft ? draft->size : 0;
	return draft;
}

struct handle holds_seal(struct holds *holds, void *memory, struct id id, bool nests)
{
	struct draft *draft = idmap_take(&holds->drafts, key_of(memory));
	struct handle sealed = { HANDLE_MARK, draft->size, id }, inner;

	for_each_handle(&inner, memory, nests ? draft->size : 0)
		tell(MSG_NEST, inner.id, draft->place);
	tell(MSG_SEAL, id, draft->place);
	count(holds, id, (struct id){ 0 });
	free(draft);
	return sealed;
}

const void *blob_recall(const struct handle *handle)
{
	const struct blob_label *label = recalled[handle->id.lo % RECALLED_MAX];
	struct blob_label wanted = label_for(handle->id, handle->size);

	return label && id_equal(label->key, wanted.key) && label->size == wanted.size ? label + 1 :
											 NULL;
}

const void *blob_locate(const struct handle *handle)
{
	uint64_t place = ask(MSG_LOCATE, handle->id, handle->size);
	const struct blob_label *label = place == NOWHERE ? NULL : heap_readable(place);

	recalled[handle->id.lo % RECALLED_MAX] = label;
	return label ? label + 1 : NULL;
}
