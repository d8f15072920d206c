// SPDX-License-Identifier: MIT
#include "cluster/peer.h"

#include <stdlib.h>
#include <string.h>

#include "cluster/fetch.h"
#include "cluster/members.h"
#include "recovery/blobs.h"
#include "recovery/text.h"

/* Never sent: it stands in an outbox for text that is read as the link has room. */
#define LETTER_SPAN 0

struct span_letter {
	struct message head;
	struct span rest;
};

static NODE_STATE struct {
	struct idmap all;
	TAILQ_HEAD(, peer) busy;
	uint32_t serial;
	size_t unreceipted;
	struct letter **notes;
	size_t nr_notes, room;
} peers = { .busy = TAILQ_HEAD_INITIALIZER(peers.busy) };

static struct letter *letter_make(const struct message *head, const void *body, size_t size)
{
	struct letter *letter = xrealloc(NULL, offsetof(struct letter, message) + head->size);
	char *bytes = (char *)letter + offsetof(struct letter, message);

	memcpy(bytes, head, head->size - size);
	if (size)
		memcpy(bytes + head->size - size, body, size);
	return letter;
}

struct letter *letter_add(struct letters *to, const struct message *head, const void *body,
			  size_t size)
{
	struct letter *letter = letter_make(head, body, size);

	STAILQ_INSERT_TAIL(to, letter, link);
	return letter;
}

struct letter *letter_take(struct letters *from)
{
	struct letter *letter = STAILQ_FIRST(from);

	if (letter)
		STAILQ_REMOVE_HEAD(from, link);
	return letter;
}

struct peer *peer_find(uint64_t node)
{
	return idmap_get(&peers.all, node_key(node));
}

struct peer *peer_at(const struct endpoint *at)
{
	struct peer *peer = peer_find(at->node);

	if (peer)
		return peer;
	peer = xalloc(sizeof(*peer));
	peer->at = *at;
	peer->serial = ++peers.serial;
	peer->heard_at = cluster.now;
	STAILQ_INIT(&peer->outbox);
	STAILQ_INIT(&peer->inbox);
	STAILQ_INIT(&peer->unreceipted);
	STAILQ_INIT(&peer->uploads);
	STAILQ_INIT(&peer->parts);
	idmap_put(&peers.all, node_key(at->node), peer);
	return peer;
}

struct peer *peer_of(uint64_t node)
{
	const struct member *member = node == cluster.self.node ? NULL : roll_find(node);

	return member ? peer_at(&member->at) : NULL;
}

void peer_wake(struct peer *peer)
{
	if (!peer->busy)
		TAILQ_INSERT_TAIL(&peers.busy, peer, link);
	peer->busy = true;
}

static bool has_blobs(const struct message *message)
{
	return (has_value(message) || message->kind == WIRE_PART ||
		message->kind == WIRE_PETITION) &&
	       has_handles(message, message->size);
}

static void pin(const struct message *message, int change)
{
	if (has_blobs(message))
		blobs_pin(message, message->size, change);
}

static void discard(struct letter *letter)
{
	pin(&letter->message, -1);
	free(letter);
}

void peer_receipt(struct peer *from)
{
	if (STAILQ_EMPTY(&from->unreceipted))
		return;
	discard(letter_take(&from->unreceipted));
	peers.unreceipted--;
}

void peer_forget(uint64_t node)
{
	struct peer *peer = idmap_take(&peers.all, node_key(node));

	if (!peer)
		return;
	while (!STAILQ_EMPTY(&peer->unreceipted))
		peer_receipt(peer);
	STAILQ_CONCAT(&peer->inbox, &peer->outbox);
	STAILQ_CONCAT(&peer->inbox, &peer->parts);
	while (!STAILQ_EMPTY(&peer->inbox))
		discard(letter_take(&peer->inbox));
	if (peer->busy)
		TAILQ_REMOVE(&peers.busy, peer, link);
	idmap_clear(&peer->spans);
	free(peer);
}

void peers_forget(void)
{
	struct idmap all = peers.all;
	struct peer *peer;

	all.cells = all.size ? xmemdup(all.cells, all.size * sizeof(*all.cells)) : NULL;
	idmap_for_each(peer, &all)
		cluster_unlink(peer->at.node);
	idmap_clear(&all);
}

void send_now(const struct endpoint *to, const struct message *head, const void *body, size_t size)
{
	cluster.counts.messages++;
	cluster.host->send(to, head, head->size - size, body, size);
}

void cluster_share(const void *note, size_t size)
{
	peers.notes = xgrow(peers.notes, peers.nr_notes, &peers.room, sizeof(void *));
	peers.notes[peers.nr_notes++] = letter_make(
		&(struct message){ WIRE_NOTE, sizeof(struct message) + size }, note, size);
}

void send_notes(struct peer *peer)
{
	while (peer->notes_told < peers.nr_notes)
		send_now(&peer->at, &peers.notes[peer->notes_told++]->message, NULL, 0);
}

static bool has_room(const struct peer *peer)
{
	return cluster.host->backlog(peer->at.node) < BACKLOG_MAX;
}

static void send_letter(struct peer *peer, struct letter *letter)
{
	send_notes(peer);
	send_now(&peer->at, &letter->message, NULL, 0);
	if (has_blobs(&letter->message)) {
		STAILQ_INSERT_TAIL(&peer->unreceipted, letter, link);
		peers.unreceipted++;
	} else {
		free(letter);
	}
}

void post_to(struct peer *peer, const struct message *head, const void *body, size_t size)
{
	pin(&letter_add(&peer->outbox, head, body, size)->message, 1);
	peer_wake(peer);
}

void post_note(struct peer *peer, enum wire_kind kind, struct id id)
{
	post_to(peer, &(struct note){ HEAD(kind, struct note), id }.head, NULL, 0);
}

static struct letter *span_letter(const struct span *span)
{
	return letter_make(
		&(struct span_letter){ HEAD(LETTER_SPAN, struct span_letter), *span }.head, NULL,
		0);
}

void post_span(struct peer *peer, const struct span *span)
{
	if (span->from < span->to) {
		struct letter *letter = span_letter(span);

		STAILQ_INSERT_TAIL(&peer->outbox, letter, link);
		peer_wake(peer);
	}
}

/* Returns whether this is the first splice of @span to cross the link, either way. */
static bool note_splice(struct peer *peer, const struct span *span)
{
	struct id key = id_of(span, sizeof(*span));

	if (idmap_get(&peer->spans, key))
		return false;
	idmap_put(&peer->spans, key, peer);
	return true;
}

/* Send the first piece of the span that heads the outbox. */
static void send_piece(struct peer *peer, struct span *rest)
{
	static union {
		char bytes[sizeof(struct fact_text) + TEXT_MAX];
		struct fact_splice aligned;
	} fact;
	const struct piece *piece = text_find(rest->stream, rest->from);
	uint64_t stream = rest->stream;

	/* A result can overtake the text of its child, in another worker's queue. */
	if (!piece) {
		cluster.host->catch_up();
		piece = text_find(rest->stream, rest->from);
	}
	rest->from = piece ? piece->at + piece->size : rest->to;
	if (rest->from >= rest->to)
		free(letter_take(&peer->outbox));
	if (!piece)
		return;
	text_fact(stream, piece, &fact);
	send_now(&peer->at, &fact.aligned.head, NULL, 0);
	if (piece->splice.from < piece->splice.to && note_splice(peer, &piece->splice)) {
		struct letter *inner = span_letter(&piece->splice);

		STAILQ_INSERT_HEAD(&peer->outbox, inner, link);
	}
}

static void send_letters(struct peer *peer)
{
	struct letter *first;

	/* Blobs leave the link half empty, so they never hold these up for good. */
	while ((first = STAILQ_FIRST(&peer->outbox)) &&
	       cluster.host->backlog(peer->at.node) < 2 * BACKLOG_MAX) {
		if (first->message.kind == LETTER_SPAN)
			send_piece(peer, &((struct span_letter *)&first->message)->rest);
		else
			send_letter(peer, letter_take(&peer->outbox));
	}
	while (!STAILQ_EMPTY(&peer->uploads) && has_room(peer))
		fetch_upload(peer);
}

static void read_letters(struct peer *peer)
{
	struct letter *first;

	while (cluster.ready && (first = STAILQ_FIRST(&peer->inbox))) {
		enum fetched fetched = FETCHED;

		if (has_blobs(&first->message)) {
			fetched = fetch_for(peer, &first->message);
			if (fetched == FETCHING)
				return;
			send_now(&peer->at, &(struct message)HEAD(WIRE_RECEIPT, struct message),
				 NULL, 0);
		}
		letter_take(&peer->inbox);
		cluster_deliver(peer, &first->message, fetched == FETCHED);
		discard(first);
	}
}

void peer_receive(struct peer *from, const struct message *message)
{
	if (message->kind == FACT_SPLICE)
		note_splice(from, &((const struct fact_splice *)message)->span);
	if (cluster.ready && STAILQ_EMPTY(&from->inbox) && !has_blobs(message)) {
		cluster_deliver(from, message, true);
		return;
	}
	pin(&letter_add(&from->inbox, message, NULL, 0)->message, 1);
	peer_wake(from);
}

void peers_read(void)
{
	struct peer *peer;

	TAILQ_FOREACH(peer, &peers.busy, link)
		read_letters(peer);
}

void peers_write(void)
{
	struct peer *peer, *next;

	for (peer = TAILQ_FIRST(&peers.busy); peer; peer = next) {
		send_letters(peer);
		next = TAILQ_NEXT(peer, link);
		peer->busy = !STAILQ_EMPTY(&peer->outbox) || !STAILQ_EMPTY(&peer->inbox) ||
			     !STAILQ_EMPTY(&peer->uploads);
		if (!peer->busy)
			TAILQ_REMOVE(&peers.busy, peer, link);
	}
}

bool peers_busy(void)
{
	return !TAILQ_EMPTY(&peers.busy) || peers.unreceipted;
}
