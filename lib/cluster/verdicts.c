// SPDX-License-Identifier: MIT
/*
 * Every node keeps every verdict, so any of them can lead, and can bring a late node up to date.
 * A new broker first collects those that it missed: main may have acted on them elsewhere.
 */
#include <stdlib.h>

#include "cluster/fetch.h"
#include "cluster/lead.h"
#include "cluster/members.h"
#include "recovery/blob_store.h"
#include "recovery/blobs.h"
#include "recovery/text.h"

static NODE_STATE struct {
	struct verdict **all;
	size_t room;
	struct wire_turn
		turn; /* what main waits for, or last did; its size is 0 before the first */
	bool greeted;
} verdicts;

const struct verdict *verdict_get(uint64_t index)
{
	return index < cluster.verdicts ? verdicts.all[index] : NULL;
}

static struct id digest_before(uint64_t index)
{
	return index ? verdicts.all[index - 1]->digest : (struct id){ 0 };
}

static void send_history(struct peer *to)
{
	post_to(to,
		&(struct wire_turn){ HEAD(WIRE_HISTORY, struct wire_turn), cluster.verdicts, { 0 } }
			 .head,
		NULL, 0);
}

static void send_rest(struct peer *to)
{
	for (; to->verdicts < cluster.verdicts; to->verdicts++) {
		const struct verdict *verdict = verdicts.all[to->verdicts];
		struct wire_verdict last = {
			HEAD(WIRE_VERDICT, last),    to->verdicts,    verdict->key,
			digest_before(to->verdicts), verdict->status, verdict->count
		};

		for (size_t i = 0; i < verdict->count; i++) {
			const struct fact_result *fact = verdict->facts[i];

			post_span(to, &fact->output);
			post_to(to,
				&(struct message){ WIRE_PART,
						   sizeof(struct message) + fact->head.size },
				fact, fact->head.size);
		}
		post_to(to, &last.head, NULL, 0);
	}
}

static void check_turn(struct peer *peer)
{
	const struct verdict *verdict = verdict_get(peer->turn.number);
	bool known =
		verdict || (verdicts.turn.head.size && verdicts.turn.number == peer->turn.number);

	if (!peer->turn.head.size || !known)
		return;
	if (!id_equal(peer->turn.key, verdict ? verdict->key : verdicts.turn.key))
		post_to(peer, &(struct message)HEAD(WIRE_ASTRAY, struct message), NULL, 0);
	peer->turn.head.size = 0;
}

static void update_members(void)
{
	for (size_t i = 1; is_broker() && i < roll.count; i++) {
		struct peer *peer = peer_at(&roll.list[i]);

		if (peer->greeted)
			send_rest(peer);
		check_turn(peer);
	}
}

static void add(struct id key, int status, const struct fact_result *const *facts, size_t count)
{
	struct verdict *verdict = xalloc(sizeof(*verdict));

	*verdict = (struct verdict){ key,
				     id_derive(digest_before(cluster.verdicts), &key, sizeof(key)),
				     status, count, xalloc((count + 1) * sizeof(void *)) };
	for (size_t i = 0; i < count; i++) {
		verdict->facts[i] = xmemdup(facts[i], facts[i]->head.size);
		blobs_pin(facts[i]->value, value_size(facts[i]), 1);
		text_settle(&facts[i]->output);
	}
	verdicts.all = xgrow(verdicts.all, cluster.verdicts, &verdicts.room, sizeof(void *));
	verdicts.all[cluster.verdicts++] = verdict;
	update_members();
}

bool verdict_gather(const struct fact_result *fact)
{
	const struct blob_list *missing = blobs_missing(fact->value, value_size(fact));
	bool whole = true;

	for (size_t i = 0; i < missing->count; i++)
		whole &= fetch_argument(missing->blobs[i]->id) != FETCHING;
	return whole;
}

void verdict_give(int status, const struct fact_result *const *facts, size_t count)
{
	if (verdicts.turn.number == cluster.verdicts)
		add(verdicts.turn.key, status, facts, count);
}

void verdict_await(uint64_t index, struct id key)
{
	verdicts.turn = (struct wire_turn){ HEAD(WIRE_TURN, struct wire_turn), index, key };
	if (broker_peer() && !verdict_get(index))
		post_to(broker_peer(), &verdicts.turn.head, NULL, 0);
	update_members();
}

static void take_verdict(struct peer *from, const struct wire_verdict *last)
{
	const struct fact_result **facts = xalloc((last->count + 1) * sizeof(void *));
	bool next = last->index == cluster.verdicts;
	struct letter *part;
	size_t count = 0;

	STAILQ_FOREACH(part, &from->parts, link)
		if (count < last->count)
			facts[count++] = (const void *)(&part->message + 1);
	if (next && !id_equal(last->before, digest_before(cluster.verdicts))) {
		/* A node whose main went another way has nothing for us, nor we for it. */
		cluster.astray |= !is_broker();
		from->strange = true;
	} else if (next && count == last->count) {
		add(last->key, last->status, facts, count);
	} else if (next && !is_broker()) {
		send_history(from);
	}
	free(facts);
	for (; (part = letter_take(&from->parts)); free(part))
		blobs_pin(&part->message, part->message.size, -1);
}

/* Whichever has more sends the rest. The member has the last word, which greets the broker. */
static void compare(struct peer *from, uint64_t count)
{
	from->verdicts = count;
	if (from->strange && is_broker()) {
		post_to(from, &(struct message)HEAD(WIRE_ASTRAY, struct message), NULL, 0);
		from->greeted = true;
	} else if (count > cluster.verdicts && is_broker()) {
		send_history(from);
	} else {
		send_rest(from);
		from->greeted = true;
		if (!is_broker())
			send_history(from);
	}
}

void verdicts_receive(struct peer *from, const struct message *message, bool whole)
{
	const struct wire_turn *turn = (const void *)message;

	switch (message->kind) {
	case WIRE_HISTORY:
		if (is_broker() || from == broker_peer())
			compare(from, turn->number);
		break;
	case WIRE_TURN:
		from->turn = *turn;
		check_turn(from);
		break;
	case WIRE_ASTRAY:
		cluster.astray |= from == broker_peer();
		break;
	case WIRE_PART:
		if (!whole)
			break;
		letter_add(&from->parts, message, NULL, 0);
		blobs_pin(message, message->size, 1);
		break;
	case WIRE_VERDICT:
		take_verdict(from, (const void *)message);
		break;
	}
}

void verdicts_greet(void)
{
	verdicts.greeted = false;
	if (!broker_peer())
		return;
	send_history(broker_peer());
	if (verdicts.turn.head.size && !verdict_get(verdicts.turn.number))
		post_to(broker_peer(), &verdicts.turn.head, NULL, 0);
}

/* Once true, it stays so: a node that joins later has nothing that the members lack. */
bool verdicts_greeted(void)
{
	for (size_t i = 1; !verdicts.greeted && i < roll.count; i++)
		if (!peer_at(&roll.list[i])->greeted)
			return false;
	return verdicts.greeted = true;
}
