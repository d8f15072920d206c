// SPDX-License-Identifier: MIT
#include "recovery/archive.h"

#include <stdlib.h>
#include <string.h>

#include "recovery/blob_store.h"
#include "recovery/blobs.h"
#include "recovery/table.h"
#include "recovery/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "facts are stored little-endian");

/* What storing a byte of a blob costs the driver and the agent together. */
#define BLOB_BYTE_NS 1.0

struct waiting {
	struct id id;
	STAILQ_ENTRY(waiting) link;
};

struct cursor {
	STAILQ_HEAD(, waiting) waiting; /* rows whose blobs must go first */
	struct fact_result *storing;
};

static struct {
	struct archive_rules rules;
	struct idmap doubtful; /* loaded results that count only if what they need turns up */
	struct cursor cursors[NR_SINKS];
	uint64_t handed;
} archive;

/* A task's blobs must fit the budget of its own work. What was loaded is stored already. */
static bool too_large(const struct fact_result *result)
{
	return !is_anchor(result->parent) && has_handles(result->value, value_size(result)) &&
	       (double)blobs_unstored(result->value, value_size(result)) * BLOB_BYTE_NS >
		       (double)result->work * archive.rules.overhead;
}

void archive_start(const struct archive_rules *rules)
{
	archive.rules = *rules;
	table_judge_by(too_large);
	for (enum fact_sink sink = 0; sink < NR_SINKS; sink++)
		STAILQ_INIT(&archive.cursors[sink].waiting);
}

bool fact_well_formed(const struct message *fact, size_t size)
{
	if (size < sizeof(*fact) || fact->size != size)
		return false;
	if (has_value(fact))
		return size >= sizeof(struct fact_result) &&
		       ((const struct fact_result *)fact)->nr_bounds <=
			       (size - sizeof(struct fact_result)) / sizeof(struct bound);
	switch (fact->kind) {
	case FACT_LINK:
	case FACT_STOLEN:
		return size >= sizeof(struct fact_task);
	case FACT_TEXT:
		return size > sizeof(struct fact_text) &&
		       size <= sizeof(struct fact_text) + TEXT_MAX;
	case FACT_SPLICE:
		return size == sizeof(struct fact_splice);
	case FACT_BLOB:
		return size >= sizeof(struct fact_blob);
	default:
		return false;
	}
}

static void load_value(const struct fact_result *result)
{
	bool dropped = archive.rules.drops(result->uses, result->epoch);
	struct fact_task link;
	struct id copy;

	if (!dropped && result->output.from == result->output.to && !result->nr_bounds &&
	    !has_handles(result->value, value_size(result))) {
		table_add(&result->head);
		return;
	}
	copy = id_of(result, result->head.size);
	if (!dropped && !idmap_get(&archive.doubtful, copy))
		idmap_put(&archive.doubtful, copy, xmemdup(result, result->head.size));
	/* Whether or not it counts, it links what lies below it. */
	link_of(result, &link);
	if (result->head.kind == FACT_RESULT)
		table_add(&link.head);
}

void archive_take(enum fact_sink sink, const void *data, size_t size)
{
	const struct message *fact = data;

	if (!fact_well_formed(fact, size))
		return;
	if (fact->kind == FACT_TEXT || fact->kind == FACT_SPLICE)
		text_add(fact);
	else if (fact->kind == FACT_BLOB)
		blob_load(sink, data);
	else if (has_value(fact))
		load_value(data);
	else
		table_add(fact);
}

bool bounds_hold(const struct fact_result *result)
{
	for (uint32_t i = 0; i < result->nr_bounds; i++) {
		const struct fact_result *best;
		struct bound bound;

		memcpy(&bound, result->value + value_size(result) + i * sizeof(bound),
		       sizeof(bound));
		best = row_value(table_find(bound.best));
		if (!best || best->rank < bound.rank)
			return false;
	}
	return true;
}

static void admit(const struct fact_result *result)
{
	if ((result->head.kind != FACT_RESULT || table_find(result->id)) && bounds_hold(result) &&
	    text_whole(&result->output) && !blobs_missing(result->value, value_size(result))->count)
		table_add(&result->head);
}

void archive_admit(void)
{
	struct fact_result *result;

	text_review();

	idmap_for_each(result, &archive.doubtful)
		if (result->head.kind == FACT_BEST)
			admit(result);
	idmap_for_each(result, &archive.doubtful) {
		if (result->head.kind != FACT_BEST)
			admit(result);
		free(result);
	}
	idmap_clear(&archive.doubtful);
}

static void stop_storing(struct cursor *cursor)
{
	if (cursor->storing)
		blobs_pin(cursor->storing->value, value_size(cursor->storing), -1);
	free(cursor->storing);
	cursor->storing = NULL;
}

static const struct fact_result *next_waiting(struct cursor *cursor)
{
	struct waiting *first = STAILQ_FIRST(&cursor->waiting);
	const struct fact_result *result = row_value(table_find(first->id));

	STAILQ_REMOVE_HEAD(&cursor->waiting, link);
	free(first);
	return result;
}

/* Once begun, a fact is finished even if it is retired: or a slow disk would finish none. */
static size_t next_with_blobs(enum fact_sink sink, void *fact)
{
	struct cursor *cursor = &archive.cursors[sink];
	size_t size;

	while (!cursor->storing && !STAILQ_EMPTY(&cursor->waiting)) {
		const struct fact_result *result = next_waiting(cursor);

		if (!result)
			continue;
		cursor->storing = xmemdup(result, result->head.size);
		blobs_pin(result->value, value_size(result), 1);
		blobs_begin_storing(sink, result->value, value_size(result));
	}
	size = blobs_next_chunk(sink, fact);
	archive.handed += sink == SINK_MIRROR ? 0 : size;
	if (size || !cursor->storing)
		return size;
	size = cursor->storing->head.size;
	memcpy(fact, cursor->storing, size);
	stop_storing(cursor);
	return size;
}

size_t archive_give(enum fact_sink sink, void *fact)
{
	/* Text first: a result is of no use before its output is stored. */
	size_t size = text_next_unsaved(sink, fact);
	const struct row *row;

	while (!size && (row = table_next_unsaved(sink))) {
		const struct fact_result *result = row_value(row);

		/* Every node gets what main has had. */
		if (sink == SINK_MIRROR && row_result(row) && is_anchor(result->parent))
			continue;
		if (row->transient) {
			link_of(result, fact);
			size = LIST_EMPTY(&row->children) ? 0 : sizeof(struct fact_task);
		} else if (result && has_handles(result->value, value_size(result))) {
			struct waiting *waiting = xalloc(sizeof(*waiting));

			waiting->id = result->id;
			STAILQ_INSERT_TAIL(&archive.cursors[sink].waiting, waiting, link);
		} else {
			size = row->fact->size;
			memcpy(fact, row->fact, size);
		}
	}
	return size ? size : next_with_blobs(sink, fact);
}

void archive_restart(enum fact_sink sink)
{
	struct cursor *cursor = &archive.cursors[sink];

	while (!STAILQ_EMPTY(&cursor->waiting))
		next_waiting(cursor);
	stop_storing(cursor);
	blobs_rewind(sink);
	table_mark_all(sink, false);
	text_mark_all(sink, false);
}

uint64_t archive_live(enum fact_sink sink)
{
	return table_bytes() + text_bytes() + blobs_stored_bytes[sink];
}

/* A large table misses the cache at each fact. So small ones wait here, while theirs is fetched. */
static struct {
	struct {
		size_t size;
		uint64_t words[32];
	} facts[8];
	size_t in, out;
} lobby;

static void take_from_lobby(size_t leave)
{
	for (; lobby.in - lobby.out > leave; lobby.out++) {
		size_t at = lobby.out % ARRAY_SIZE(lobby.facts);

		archive_take(SINK_STORE, lobby.facts[at].words, lobby.facts[at].size);
	}
}

void archive_load(const void *fact, size_t size)
{
	size_t at = lobby.in % ARRAY_SIZE(lobby.facts);

	if (size < sizeof(struct fact_task) || size > sizeof(lobby.facts[at].words)) {
		take_from_lobby(0);
		archive_take(SINK_STORE, fact, size);
		return;
	}
	table_prefetch(fact);
	take_from_lobby(ARRAY_SIZE(lobby.facts) - 1);
	lobby.facts[at].size = size;
	memcpy(lobby.facts[at].words, fact, size);
	lobby.in++;
}

void archive_loaded(struct idmap *loose)
{
	take_from_lobby(0);
	archive_admit();
	text_drop_unneeded();
	blobs_tidy();
	table_spare_loose(loose);
	table_mark_all(SINK_STORE, true);
	text_mark_all(SINK_STORE, true);
}

uint64_t archive_handed(void)
{
	return archive.handed;
}
