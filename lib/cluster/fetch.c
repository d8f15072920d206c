// SPDX-License-Identifier: MIT
#include "cluster/fetch.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cluster/members.h"
#include "recovery/blob_store.h"
#include "recovery/hub.h"

/* A blob is looked for where its handle came from, this often, and then everywhere. */
#define REFERRALS_MAX 16
#define CHECK_NS (20 * MSEC)

struct fetch {
	struct blob *blob;
	uint64_t from; /* 0 while all are asked */
	uint64_t since;
	unsigned int referrals;
	bool asked_all;
};

static NODE_STATE struct {
	struct idmap running;
	struct blob_list cached;
	uint64_t check_at;
	/* The values of peer->tried. */
	char started, no_such;
} fetches;

static void tell(const struct endpoint *to, enum wire_kind kind, struct id id, uint64_t node)
{
	send_now(to, &(struct wire_blob){ HEAD(kind, struct wire_blob), id, node }.head, NULL, 0);
}

static void finish(struct fetch *fetch)
{
	struct blob_list *cached = &fetches.cached;
	struct blob *blob = fetch->blob;

	idmap_take(&fetches.running, blob->id);
	blob_drop_arriving(blob);
	blob->lost = blob->place == NOWHERE;
	blob->used = true;
	for (size_t i = 0; i < blob->nr_inner && fetch->from; i++) {
		blob->inner[i]->origin = fetch->from;
		blob->inner[i]->lost = false;
	}
	cached->blobs = xgrow(cached->blobs, cached->count, &cached->room, sizeof(void *));
	cached->blobs[cached->count++] = blob;
	free(fetch);
	hub_retry();
}

static void spread_question(struct id id, uint64_t asker)
{
	for (size_t i = 1; i < roll.count; i++)
		if (roll.list[i].node != asker)
			tell(&roll.list[i], WIRE_WHO_HAS, id, asker);
}

/* Ask @node, or failing that everybody, or give up. */
static void ask(struct fetch *fetch, uint64_t node)
{
	struct peer *peer = peer_find(node) ? peer_find(node) : peer_of(node);

	fetch->since = cluster.now;
	fetch->from = 0;
	if (peer && fetch->referrals++ < REFERRALS_MAX) {
		fetch->from = node;
		tell(&peer->at, WIRE_GET, fetch->blob->id, 0);
	} else if (fetch->asked_all || roll.count < 2) {
		finish(fetch);
	} else {
		fetch->asked_all = true;
		fetch->referrals = 0;
		if (is_broker())
			spread_question(fetch->blob->id, cluster.self.node);
		else
			tell(&roll.list[0], WIRE_WHO_HAS, fetch->blob->id, cluster.self.node);
	}
}

static void start(struct blob *blob, uint64_t node)
{
	struct fetch *fetch = xalloc(sizeof(*fetch));

	fetch->blob = blob;
	blob_claim(blob, 1);
	idmap_put(&fetches.running, blob->id, fetch);
	ask(fetch, node);
}

enum fetched fetch_for(struct peer *from, const struct message *message)
{
	enum fetched state = FETCHED;
	const struct blob_list *missing;

	if (idmap_get(&fetches.running, from->awaited))
		return FETCHING;
	missing = blobs_missing(message, message->size);
	for (size_t i = 0; i < missing->count && state != UNFETCHABLE; i++) {
		struct blob *blob = missing->blobs[i];
		const char *tried = idmap_get(&from->tried, blob->id);

		if (!tried && !idmap_get(&fetches.running, blob->id)) {
			idmap_put(&from->tried, blob->id, &fetches.started);
			start(blob, from->at.node);
		}
		if (idmap_get(&fetches.running, blob->id)) {
			from->awaited = blob->id;
			state = FETCHING;
		} else if (tried != &fetches.no_such) {
			state = UNFETCHABLE;
		}
	}
	if (state != FETCHING) {
		idmap_clear(&from->tried);
		from->awaited = (struct id){ 0 };
	}
	return state;
}

enum fetched fetch_argument(struct id id)
{
	struct blob *blob = blob_find(id);

	if (blob && blob->unchecked)
		blob_check(blob);
	if (!blob || blob->place != NOWHERE || !blob->origin)
		return FETCHED;
	if (!blob->lost && !idmap_get(&fetches.running, id))
		start(blob, blob->origin);
	return idmap_get(&fetches.running, id) ? FETCHING : UNFETCHABLE;
}

void fetch_note_origin(uint64_t node, const void *args, size_t size)
{
	struct handle handle;

	for_each_handle(&handle, args, size) {
		struct blob *blob = blob_find_or_make(handle.id);

		blob->origin = node;
		blob->lost = false;
		blob->used = true;
		for (size_t i = 0; i < blob->nr_inner; i++) {
			blob->inner[i]->origin = node;
			blob->inner[i]->lost = false;
		}
	}
}

void fetch_upload(struct peer *peer)
{
	struct fact_blob *next = (struct fact_blob *)&STAILQ_FIRST(&peer->uploads)->message;
	struct blob *blob = blob_find(next->id);
	struct fact_blob chunk;
	size_t size;

	blob_chunk(blob, next->offset, &chunk);
	size = chunk.head.size - sizeof(chunk);
	send_now(&peer->at, &chunk.head, (char *)blob_bytes(blob) + chunk.offset, size);
	cluster.counts.blob_bytes += size;
	next->offset += size;
	if (next->offset < blob->size)
		return;
	blob_claim(blob, -1);
	free(letter_take(&peer->uploads));
}

static void serve(struct peer *from, const struct wire_blob *request)
{
	struct blob *blob = blob_find(request->id);
	bool here = blob && blob->place != NOWHERE;
	struct peer *asker;

	if (request->head.kind == WIRE_WHO_HAS) {
		asker = here ? peer_of(request->node) : NULL;
		if (asker)
			tell(&asker->at, WIRE_HAVE, request->id, 0);
		else if (is_broker())
			spread_question(request->id, request->node);
	} else if (here) {
		blob_claim(blob, 1);
		letter_add(&from->uploads,
			   &(struct fact_blob){ HEAD(FACT_BLOB, struct fact_blob), blob->id, 0, 0 }
				    .head,
			   NULL, 0);
		peer_wake(from);
	} else {
		tell(&from->at, WIRE_LACK, request->id, blob ? blob->origin : 0);
	}
}

static void take_chunk(struct fetch *fetch, const struct fact_blob *chunk)
{
	if (!blob_gather(fetch->blob, chunk)) {
		say("no room for a blob from another node (%m); it will be computed again");
		finish(fetch);
	} else if (chunk->offset + (chunk->head.size - sizeof(*chunk)) >= chunk->size) {
		blob_check(fetch->blob);
		finish(fetch);
	} else if (!chunk->offset && fetch->blob->arriving != NOWHERE) {
		heap_populate_beside(fetch->blob->arriving, chunk->size);
	}
}

/* Whether these bytes, in the letter that heads the inbox of @from, only look like a handle. */
static bool is_no_blob(const struct peer *from, const struct blob *blob, uint64_t referral)
{
	uint32_t kind;

	if (!idmap_get(&from->tried, blob->id))
		return false;
	kind = STAILQ_FIRST(&from->inbox)->message.kind;
	/* It pins all that it sent, and has all of a verdict. Or it had the handle from us. */
	return !referral || kind == WIRE_PART ||
	       (kind == FACT_RESULT && referral == cluster.self.node && !blob->origin);
}

void fetch_receive(struct peer *from, const struct message *message)
{
	const struct wire_blob *about = (const void *)message;
	struct fetch *fetch = idmap_get(&fetches.running, about->id);

	if (message->kind == WIRE_GET || message->kind == WIRE_WHO_HAS) {
		serve(from, about);
	} else if (message->kind == WIRE_HAVE) {
		if (fetch && !fetch->from)
			ask(fetch, from->at.node);
	} else if (!fetch || fetch->from != from->at.node) {
		return;
	} else if (message->kind == FACT_BLOB) {
		take_chunk(fetch, (const void *)message);
	} else if (is_no_blob(from, fetch->blob, about->node)) {
		idmap_put(&from->tried, about->id, &fetches.no_such);
		finish(fetch);
	} else {
		ask(fetch, about->node);
	}
}

static bool is_overdue(const struct fetch *fetch)
{
	const struct peer *peer = peer_find(fetch->from);

	if (!fetch->from)
		return cluster.now > fetch->since + cluster.rules.lease_ns / 2;
	return !peer ||
	       cluster.now > MAX(fetch->since, peer->heard_at) + 2 * cluster.rules.lease_ns;
}

/* Look elsewhere for those that were to come from @node; with 0, for those that are overdue. */
static void move_on(uint64_t node)
{
	struct fetch **late = xalloc((fetches.running.count + 1) * sizeof(void *)), *fetch;
	size_t count = 0;

	idmap_for_each(fetch, &fetches.running)
		if (node ? fetch->from == node : is_overdue(fetch))
			late[count++] = fetch;
	while (count)
		ask(late[--count], 0);
	free(late);
}

void fetch_unlink(struct peer *peer)
{
	for (struct letter *upload; (upload = letter_take(&peer->uploads)); free(upload))
		blob_claim(blob_find(((struct fact_blob *)&upload->message)->id), -1);
	idmap_clear(&peer->tried);
	move_on(peer->at.node);
}

uint64_t fetch_step(void)
{
	if (!fetches.running.count)
		return NEVER_NS;
	if (cluster.now >= fetches.check_at) {
		fetches.check_at = cluster.now + CHECK_NS;
		move_on(0);
	}
	return fetches.check_at;
}

void fetch_trim(bool all)
{
	struct blob_list *cached = &fetches.cached;
	size_t kept = 0;

	for (size_t i = 0; i < cached->count; i++) {
		struct blob *blob = cached->blobs[i];

		if (all || (!blob->used && blob->claims == 1) || blob->place == NOWHERE) {
			blob_claim(blob, -1);
			continue;
		}
		blob->used = blob->claims > 1;
		cached->blobs[kept++] = blob;
	}
	cached->count = kept;
}
