/* SPDX-License-Identifier: MIT */
/* What we know of another node for as long as one link to it lasts. */
#ifndef CLUSTER_PEER_H
#define CLUSTER_PEER_H

#include <sys/queue.h>

#include "cluster/wire.h"

/* Bulk waits while a link has this much to send. */
#define BACKLOG_MAX MIB

struct letter {
	STAILQ_ENTRY(letter) link;
	struct message message;
};

STAILQ_HEAD(letters, letter);

struct peer {
	struct endpoint at;
	uint32_t serial;
	uint64_t heard_at;

	/* peer.c */
	struct letters outbox, inbox;
	struct letters unreceipted; /* sent, and their blobs pinned */
	bool busy;		    /* it is in the list of those with letters or uploads */
	TAILQ_ENTRY(peer) link;
	size_t notes_told;

	struct idmap spans; /* that a splice has named, either way: the peer has their text */

	/* fetch.c */
	struct letters uploads; /* of struct fact_blob: the next chunk */
	struct idmap tried;	/* blobs fetched for the first letter of the inbox */
	struct id awaited;

	struct id bests_told; /* parcel.c */

	/* hunger.c */
	struct id hungry_in;
	unsigned int appetite;
	bool waits, asked;
	TAILQ_ENTRY(peer) queue;

	/* verdicts.c */
	struct letters parts;
	uint64_t verdicts; /* how many it has, once it is @greeted */
	bool greeted, strange, dismissed;
	struct wire_turn turn;
};

static inline struct id node_key(uint64_t node)
{
	return (struct id){ node, 0 };
}

struct letter *letter_add(struct letters *to, const struct message *head, const void *body,
			  size_t size);
/* Remove the first, which the caller frees. */
struct letter *letter_take(struct letters *from);

struct peer *peer_find(uint64_t node);
struct peer *peer_at(const struct endpoint *at);
/* NULL unless @node is another member. */
struct peer *peer_of(uint64_t node);
/* Its link is gone, and with it all that was queued. */
void peer_forget(uint64_t node);
void peers_forget(void);
void peer_wake(struct peer *peer);

/* Ahead of all that is queued. The last @size bytes of the message are at @body. */
void send_now(const struct endpoint *to, const struct message *head, const void *body, size_t size);
/* Before any fact goes to @peer. */
void send_notes(struct peer *peer);

/* In order. The blobs in a message with a value stay until @peer has fetched them. */
void post_to(struct peer *peer, const struct message *head, const void *body, size_t size);
void post_note(struct peer *peer, enum wire_kind kind, struct id id);
/* The text of @span, and all that is spliced into it. */
void post_span(struct peer *peer, const struct span *span);

void peer_receive(struct peer *from, const struct message *message);
void peer_receipt(struct peer *from);
void peers_read(void);
void peers_write(void);
/* Whether anything is queued, or waits to be fetched from us. */
bool peers_busy(void);

/* cluster.c */
/* Act on a message that had to keep its order. @whole is false if its blobs cannot be had. */
void cluster_deliver(struct peer *from, const struct message *message, bool whole);
/* The link to @node is gone. */
void cluster_unlink(uint64_t node);
/* @node is no member any more. */
void cluster_lose(uint64_t node);
/* We have a new broker, which may be ourselves, or a new link to the old one. */
void cluster_new_broker(void);
void cluster_fence(void);

#endif
