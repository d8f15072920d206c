// SPDX-License-Identifier: MIT
/*
 * A walk over the root's stream, into each splice, and on trust into the child that an
 * unfinished task waits for. When a task on the way runs again, the walk goes back to that
 * task's start and passes over what was shown, comparing by hash.
 */
#include "recovery/show.h"

#include <sys/param.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/spool.h"
#include "recovery/hub.h"
#include "recovery/table.h"
#include "recovery/text.h"

#define OPEN_END UINT64_MAX

struct mark {
	uint64_t length;
	XXH64_state_t hash;
};

struct level {
	struct id task; /* set while the level is taken on trust; a splice has none */
	struct span rest;
	uint64_t began; /* where the rest once started */
	struct mark start;
};

static struct {
	struct glimpse (*elsewhere)(struct id task);
	struct level *levels;
	size_t depth, room;
	struct mark here, shown;
	struct mark again; /* what came before this is known to be unchanged */
} show;

static void push(struct id task, struct span span)
{
	show.levels = xgrow(show.levels, show.depth, &show.room, sizeof(*show.levels));
	show.levels[show.depth++] = (struct level){ task, span, span.from, show.here };
}

struct glimpse glimpse_of(struct id task)
{
	const struct entry *entry = hub_entry(task);

	if (!entry || entry->task->thief == WHO_ABROAD)
		return (struct glimpse){ 0 };
	return (struct glimpse){ entry->task->stream, entry->waits_at, entry->waits_for };
}

static struct glimpse look_at(struct id task)
{
	struct glimpse seen = glimpse_of(task);

	return seen.stream || !show.elsewhere ? seen : show.elsewhere(task);
}

/* The output of @task as far as it is known: stream 0 if nobody has begun it. */
static struct span output_of(struct id task)
{
	const struct fact_result *result = row_result(table_find(task));

	return result ? result->output : (struct span){ look_at(task).stream, 0, OPEN_END };
}

static struct id awaited(const struct level *level)
{
	struct glimpse seen;

	if (level->rest.to != OPEN_END)
		return (struct id){ 0 };
	seen = look_at(level->task);
	if (seen.stream != level->rest.stream || seen.waits_at != level->rest.from)
		return (struct id){ 0 };
	return seen.waits_for;
}

/* Undo level @depth and those above it. */
static void go_back(size_t depth)
{
	const struct mark *start = &show.levels[depth].start;

	if (show.here.length == show.shown.length || start->length < show.again.length)
		show.again = *start;
	show.here = *start;
	show.depth = depth;
}

/* Whether level @i, taken on trust, is still what comes next in the level below. */
static bool still_next(size_t i)
{
	struct level *level = &show.levels[i], *below = level - 1;
	const struct piece *piece = NULL;

	if (below->rest.from < below->rest.to)
		piece = text_find(below->rest.stream, below->rest.from);
	if (!piece)
		return id_equal(awaited(below), level->task);
	/* A twin may splice only the stream's start: the output of a child that was saved. */
	if (!piece->splice.stream || piece->splice.stream != level->rest.stream ||
	    piece->splice.from || piece->splice.to < level->rest.from)
		return false;
	below->rest.from++;
	level->task = (struct id){ 0 };
	level->rest.to = piece->splice.to;
	return true;
}

static void check_trust(void)
{
	for (size_t i = 0; i < show.depth; i++) {
		struct level *level = &show.levels[i];
		struct id task = level->task;
		struct span now;

		if (i && !id_is_none(task) && !still_next(i)) {
			go_back(i);
			return;
		}
		if (id_is_none(level->task))
			continue;
		now = output_of(task);
		if (now.stream == level->rest.stream) {
			level->rest.to = now.to;
		} else if (now.stream) {
			go_back(i);
			push(task, now);
			return;
		}
	}
}

static bool at_end(const struct level *level)
{
	return level->rest.from == level->rest.to;
}

/* Start over, and this time show all from the point where the old text may differ. */
static void differs(void)
{
	struct id root = show.levels[0].task;

	say("a task printed something else when it ran again; its output is shown again");
	show.shown = show.again;
	go_back(0);
	push(root, output_of(root));
}

/* Returns how many of the bytes are new. */
static size_t pass(struct level *level, const struct piece *piece, char *text)
{
	uint64_t offset = level->rest.from - piece->at;
	uint64_t old = show.shown.length - show.here.length;
	size_t size = MIN(piece->size - offset, level->rest.to - level->rest.from);

	if (old)
		size = MIN(size, old);
	spool_get(piece->spooled + offset, text, size);
	level->rest.from += size;
	show.here.length += size;
	XXH64_update(&show.here.hash, text, size);
	if (!old) {
		show.shown = show.here;
		return size;
	}
	if (size == old && XXH64_digest(&show.here.hash) != XXH64_digest(&show.shown.hash))
		differs();
	return 0;
}

/* One step of the walk. Returns false if there is none to take. */
static bool step(char *text, size_t *size)
{
	struct level *level = &show.levels[show.depth - 1];
	const struct piece *piece;
	struct id child;

	if (at_end(level)) {
		if (id_is_none(level->task))
			show.depth--;
		else if (show.depth == 1 && show.here.length < show.shown.length)
			differs();
		else
			return false;
		return true;
	}
	piece = text_find(level->rest.stream, level->rest.from);
	if (!piece) {
		child = awaited(level);
		if (id_is_none(child))
			return false;
		push(child, output_of(child));
	} else if (piece->splice.stream) {
		level->rest.from++;
		push((struct id){ 0 }, piece->splice);
	} else {
		*size = pass(level, piece, text);
	}
	return true;
}

size_t show_next(char *text)
{
	size_t size = 0;

	/* A program that prints nothing pays nothing. */
	if (!text_bytes() && !show.elsewhere && !row_result(table_find(show.levels[0].task)))
		return 0;
	for (int round = 0; round < 2 && !size; round++) {
		if (round)
			check_trust();
		while (!size && step(text, &size))
			;
	}
	return size;
}

struct span show_so_far(uint64_t new_stream)
{
	struct fact_splice splice = { { FACT_SPLICE, sizeof(splice) }, new_stream, 0, { 0 } };

	for (const struct level *level = show.levels; level < show.levels + show.depth; level++) {
		/* A splice that is being walked is counted by the level above. */
		bool inside = level + 1 < show.levels + show.depth && id_is_none(level[1].task);

		splice.span = (struct span){ level->rest.stream, level->began,
					     level->rest.from - inside };
		if (splice.span.from == splice.span.to)
			continue;
		text_add(&splice.head);
		splice.at++;
	}
	return (struct span){ new_stream, 0, splice.at };
}

bool show_done(void)
{
	return show.depth == 1 && at_end(&show.levels[0]);
}

void show_follow(struct glimpse (*elsewhere)(struct id task))
{
	show.elsewhere = elsewhere;
}

bool show_next_trusted(size_t *at, struct id *task, struct span *rest)
{
	while (*at < show.depth && show.levels[*at].rest.to != OPEN_END)
		++*at;
	if (*at == show.depth)
		return false;
	*task = show.levels[*at].task;
	*rest = show.levels[(*at)++].rest;
	return true;
}

void show_span(const struct span *span)
{
	/* No task has this id, so the walk never starts over. */
	show_start(ANCHOR_FAILURE);
	show.levels[0].rest = *span;
}

void show_start(struct id root)
{
	show.depth = 0;
	show.here.length = 0;
	XXH64_reset(&show.here.hash, 0);
	show.shown = show.again = show.here;
	push(root, output_of(root));
}
