// SPDX-License-Identifier: MIT
#include "cluster/parcel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cluster/loans.h"
#include "cluster/members.h"
#include "pool/ring.h"
#include "recovery/archive.h"
#include "recovery/handle.h"
#include "recovery/hub.h"
#include "recovery/text.h"

#define CHAIN_MAX 8192
#define BROADCAST_MAX KIB
#define BESTS_GAP_NS (10 * MSEC)

static NODE_STATE struct {
	struct id bests_spread;
	uint64_t bests_at;
} parcels;

static uint64_t holder_of(const struct fact_task *task)
{
	return task->head.kind == FACT_STOLEN && task->thief == WHO_ABROAD ? task->stream : 0;
}

uint64_t row_holder(const struct row *row)
{
	return row->fact ? holder_of((const void *)row->fact) : 0;
}

const struct fact_task *task_at(const struct fact_task *task, uint64_t node)
{
	static union {
		char bytes[RING_RECORD_MAX];
		struct fact_task task;
	} copy;

	memcpy(&copy, task, task->head.size);
	copy.task.head.kind = FACT_STOLEN;
	copy.task.thief = WHO_ABROAD;
	copy.task.stream = node;
	return &copy.task;
}

static void mark_told(struct row *row, const struct peer *peer)
{
	row->told_over = peer->serial;
	row->told_in = keep_period();
}

/* A peer keeps what it was told for longer than we count on that. */
static bool was_told(const struct row *row, const struct peer *peer)
{
	return row->told_over == peer->serial && row->told_in == keep_period();
}

void parcel_chain(struct peer *peer, struct row *row)
{
	static struct id ids[CHAIN_MAX];
	static struct row **rows;
	static size_t room;
	size_t depth = 0;

	for (; row->fact && !was_told(row, peer); row = row->parent) {
		rows = xgrow(rows, depth, &room, sizeof(void *));
		rows[depth++] = row;
	}
	while (depth) {
		size_t count = 0;

		ids[count++] = rows[depth - 1]->parent->id;
		while (depth && count < CHAIN_MAX) {
			row = rows[--depth];
			mark_told(row, peer);
			row->lender = row->lender ? row->lender : row->parent->lender;
			ids[count++] = row->id;
		}
		count *= sizeof(*ids);
		post_to(peer, &(struct message){ WIRE_CHAIN, sizeof(struct message) + count }, ids,
			count);
	}
}

static void take_chain(struct peer *from, const struct message *message)
{
	const struct id *ids = (const void *)(message + 1);

	for (size_t i = 1; i < (message->size - sizeof(*message)) / sizeof(*ids); i++) {
		struct row *row;

		table_add(&(struct fact_task){ .head = HEAD(FACT_LINK, struct fact_task),
					       .id = ids[i],
					       .parent = ids[i - 1] }
				   .head);
		row = table_find(ids[i]);
		if (row)
			mark_told(row, from);
	}
}

static const struct row *next_best(const struct row *row)
{
	const struct row *anchor = cluster.root ? table_find(cluster.root->parent) : NULL;

	row = row ? LIST_NEXT(row, sibling) : anchor ? LIST_FIRST(&anchor->children) : NULL;
	while (row && row->fact->kind != FACT_BEST)
		row = LIST_NEXT(row, sibling);
	return row;
}

static struct id bests_digest(void)
{
	struct id digest = { 0 };

	for (const struct row *row = next_best(NULL); row; row = next_best(row))
		digest.lo += id_derive(row->id, &row_value(row)->rank, sizeof(double)).lo;
	return digest;
}

void parcel_bests(struct peer *peer)
{
	struct id digest = bests_digest();

	if (id_equal(digest, peer->bests_told))
		return;
	peer->bests_told = digest;
	for (const struct row *row = next_best(NULL); row; row = next_best(row))
		post_to(peer, row->fact, NULL, 0);
}

uint64_t parcel_step(void)
{
	struct id digest = bests_digest();

	if (id_equal(digest, parcels.bests_spread) || !roll.count)
		return NEVER_NS;
	if (cluster.now < parcels.bests_at)
		return parcels.bests_at;
	parcels.bests_at = cluster.now + BESTS_GAP_NS;
	parcels.bests_spread = digest;
	if (!is_broker())
		parcel_bests(broker_peer());
	for (size_t i = 1; is_broker() && i < roll.count; i++)
		parcel_bests(peer_at(&roll.list[i]));
	return NEVER_NS;
}

void parcel_value(struct peer *peer, const struct fact_result *value)
{
	if (value->nr_bounds)
		parcel_bests(peer);
	post_span(peer, &value->output);
	post_to(peer, &value->head, NULL, 0);
}

static bool is_large(const struct fact_result *value)
{
	return value->head.size > BROADCAST_MAX || value->output.from < value->output.to ||
	       has_handles(value->value, value_size(value));
}

static void send_row(struct peer *peer, const struct row *row, bool announce)
{
	const struct entry *entry = hub_entry(row->id);
	const struct fact_result *value = row_value(row);
	struct fact_task link;

	if (value && !(announce && is_large(value))) {
		parcel_value(peer, value);
	} else if (value) {
		link_of(value, &link);
		post_to(peer,
			row_result(row) ? &task_at(&link, cluster.self.node)->head : &link.head,
			NULL, 0);
	} else if (entry && entry->task->thief != WHO_ABROAD) {
		post_to(peer, &task_at(entry->task, cluster.self.node)->head, NULL, 0);
	} else {
		post_to(peer, entry ? &entry->task->head : row->fact, NULL, 0);
	}
}

void parcel_tree(struct peer *peer, const struct row *top, bool announce)
{
	for (const struct row *row = top; row; row = table_next_below(top, row))
		if (row->fact)
			send_row(peer, row, announce);
}

void parcel_receive(struct peer *from, const struct message *message)
{
	const struct fact_task *task = (const void *)message;

	if (message->kind == WIRE_CHAIN) {
		take_chain(from, message);
	} else if (message->kind == FACT_TEXT || message->kind == FACT_SPLICE) {
		text_add(message);
	} else if (!has_value(message)) {
		const struct row *row = table_find(task->id);

		/* An old row from elsewhere must not make us forget where an orphan is. */
		if (!hub_entry(task->id) && (holder_of(task) || !row || !row_holder(row)))
			table_add(message);
	} else if (bounds_hold((const void *)message)) {
		lend_repaid(from, task->id);
		hub_receive(0, message);
		if (message->kind == FACT_BEST)
			cluster.host->learn_best();
	}
}
