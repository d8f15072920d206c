// SPDX-License-Identifier: MIT
/*
 * At each tick a node sends its new facts to the next member, its heir: the same stream that a
 * store gets. The heir keeps them unread, and loads them as from a store if the node dies.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cluster/loans.h"
#include "cluster/members.h"
#include "pool/heap.h"
#include "recovery/archive.h"
#include "recovery/hub.h"
#include "store/store.h"

#define PERIOD_NS (10 * MSEC)
#define FRAME_FULL (48 * KIB)
#define SLACK (256 * KIB)
/* For this long after a node has turned to another heir, that one may lack a whole copy. */
#define HANDOVER_NS SEC

struct block {
	uint64_t place, size;
};

struct mirror {
	uint64_t node, heard_at;
	struct block *blocks;
	size_t count, room;
	size_t copy_from; /* where the newest copy begins */
	size_t loaded;
};

static NODE_STATE struct {
	struct idmap held;
	uint64_t heir, due_at;
	uint64_t sent, copied;	 /* bytes since the copy began, and when it was whole */
	unsigned int unanswered; /* batches with MIRROR_LAST */
	bool begun, copying, said_last;
} mirrors;

static void drop_blocks(struct mirror *mirror, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		heap_free(mirror->blocks[i].place, mirror->blocks[i].size);
	if (from < to)
		memmove(mirror->blocks + from, mirror->blocks + to,
			(mirror->count - to) * sizeof(struct block));
	mirror->count -= to - from;
	mirror->copy_from = mirror->loaded = 0;
}

static void drop_mirror(struct mirror *mirror)
{
	idmap_take(&mirrors.held, node_key(mirror->node));
	drop_blocks(mirror, 0, mirror->count);
	free(mirror->blocks);
	free(mirror);
}

static void keep_block(struct mirror *mirror, const void *facts, size_t size)
{
	uint64_t place = size ? heap_alloc(size) : NOWHERE;

	/* Without room, the sender has only its own store. */
	if (place == NOWHERE)
		return;
	memcpy(heap_writable(place), facts, size);
	mirror->blocks = xgrow(mirror->blocks, mirror->count, &mirror->room, sizeof(struct block));
	mirror->blocks[mirror->count++] = (struct block){ place, size };
}

void mirror_receive(struct peer *from, const struct message *message)
{
	const struct wire_mirror *batch = (const void *)message;
	struct mirror *mirror = idmap_get(&mirrors.held, node_key(from->at.node));

	if (message->kind == WIRE_MIRRORED) {
		mirrors.unanswered -= from->at.node == mirrors.heir && mirrors.unanswered;
		return;
	}
	if (!mirror) {
		mirror = xalloc(sizeof(*mirror));
		mirror->node = from->at.node;
		idmap_put(&mirrors.held, node_key(mirror->node), mirror);
	}
	mirror->heard_at = cluster.now;
	if (batch->flags & MIRROR_BEGINS)
		mirror->copy_from = mirror->count;
	keep_block(mirror, batch + 1, message->size - sizeof(*batch));
	if (batch->flags & MIRROR_WHOLE)
		drop_blocks(mirror, 0, mirror->copy_from);
	if (!(batch->flags & MIRROR_LAST))
		return;
	send_now(&from->at, &(struct message)HEAD(WIRE_MIRRORED, struct message), NULL, 0);
	/* We may leave too before its going is announced, and must then pass these on. */
	mirror_inherit(mirror->node, false);
	mirrors.due_at = 0;
}

/* @tops gets the tasks that the node had from others. */
static void load_block(const struct block *block, struct idmap *tops)
{
	const char *at = heap_writable(block->place), *end = at + block->size;

	while (at < end) {
		const struct fact_task *fact = (const void *)at;
		bool stolen = fact->head.kind == FACT_STOLEN;

		if (!fact->head.size || fact->head.size > (size_t)(end - at))
			return;
		if (!stolen || !hub_entry(fact->id))
			archive_take(SINK_MIRROR, fact, fact->head.size);
		if (stolen && !fact->victim && fact->thief != WHO_ABROAD)
			idmap_put(tops, fact->id, (void *)fact);
		else if (stolen && !fact->stream)
			idmap_take(tops, fact->id);
		at += ALIGN_UP(fact->head.size, sizeof(uint64_t));
	}
}

/* The table has results that the hub has not seen go by. */
static void close_finished(void)
{
	const struct entry *entry, *next;

	for (entry = hub_next(NULL); entry; entry = next) {
		const struct row *row = table_find(entry->task->id);

		next = hub_next(entry);
		if (row_result(row))
			hub_receive(0, row->fact);
	}
}

void mirror_inherit(uint64_t node, bool dead)
{
	struct mirror *mirror = idmap_get(&mirrors.held, node_key(node));
	const struct fact_task *top;
	struct idmap tops = { 0 };

	if (!mirror || !cluster.ready)
		return;
	/* An old copy would claim tasks that have long been elsewhere. */
	if (dead && roll_heir(node) != cluster.self.node &&
	    mirror->heard_at + HANDOVER_NS < cluster.now) {
		drop_mirror(mirror);
		return;
	}
	while (mirror->loaded < mirror->count)
		load_block(&mirror->blocks[mirror->loaded++], &tops);
	archive_admit();
	close_finished();
	cluster.host->learn_best();
	idmap_for_each(top, &tops) {
		const struct row *row = table_find(top->id);

		keep_tree(top->id, INHERITANCE_NS);
		/* Its lender will ask us, unless that is dead too. */
		if (row && !row_value(row) && !hub_entry(top->id))
			news_point(top->id, 0, 0);
	}
	idmap_clear(&tops);
	if (dead)
		drop_mirror(mirror);
}

void mirror_chores(void)
{
	uint64_t ward = roll.count ? roll.list[(roll.rank + roll.count - 1) % roll.count].node : 0;
	struct mirror *mirror;

	idmap_for_each(mirror, &mirrors.held) {
		if (mirror->node != ward &&
		    mirror->heard_at + 4 * cluster.rules.lease_ns < cluster.now) {
			drop_mirror(mirror);
			break;
		}
	}
}

void mirror_unlink(uint64_t node)
{
	if (node == mirrors.heir)
		mirrors.heir = 0;
}

static void begin_copy(void)
{
	archive_restart(SINK_MIRROR);
	mirrors.sent = 0;
	mirrors.copying = true;
	mirrors.begun = mirrors.said_last = false;
}

/* Returns false once the heir has all. */
static bool send_batch(struct peer *heir)
{
	static uint64_t facts[(FRAME_FULL + STORE_FACT_MAX) / sizeof(uint64_t)];
	struct wire_mirror batch = { .flags = mirrors.begun ? 0 : MIRROR_BEGINS };
	size_t used = 0, size = 1;

	while (used < FRAME_FULL && (size = archive_give(SINK_MIRROR, (char *)facts + used)))
		used += ALIGN_UP(size, sizeof(uint64_t));
	mirrors.sent += used;
	mirrors.said_last &= !used;
	if (!size && mirrors.copying) {
		batch.flags |= MIRROR_WHOLE;
		mirrors.copying = false;
		mirrors.copied = mirrors.sent;
	}
	if (!size && cluster.standing == LEAVING && !mirrors.said_last) {
		batch.flags |= MIRROR_LAST;
		mirrors.said_last = true;
		mirrors.unanswered++;
	}
	batch.head = (struct message){ WIRE_MIRROR, sizeof(batch) + used };
	mirrors.begun = true;
	if (used || batch.flags) {
		send_notes(heir);
		send_now(&heir->at, &batch.head, facts, used);
	}
	return size;
}

uint64_t mirror_step(void)
{
	uint64_t node = roll.count > 1 ? roll.list[(roll.rank + 1) % roll.count].node : 0;
	bool more = true;

	if (!node || !cluster.ready || cluster.ended ||
	    (!cluster.root && cluster.standing != LEAVING))
		return NEVER_NS;
	if (cluster.now < mirrors.due_at && (cluster.standing != LEAVING || mirrors.said_last))
		return mirrors.due_at;
	if (node != mirrors.heir ||
	    (!mirrors.copying &&
	     mirrors.sent > 2 * MAX(archive_live(SINK_MIRROR), mirrors.copied) + SLACK))
		begin_copy();
	if (node != mirrors.heir)
		mirrors.unanswered = 0;
	mirrors.heir = node;
	while (more && cluster.host->backlog(node) < BACKLOG_MAX)
		more = send_batch(peer_of(node));
	/* With more to send, the link's draining is what calls us again. */
	mirrors.due_at = more ? 0 : cluster.now + PERIOD_NS;
	return cluster.now + PERIOD_NS;
}

bool mirror_handed_over(void)
{
	return roll.count < 2 || !cluster.ready || (mirrors.said_last && !mirrors.unanswered);
}
