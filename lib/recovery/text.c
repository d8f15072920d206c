// SPDX-License-Identifier: MIT
#include "recovery/text.h"

#include <stdlib.h>
#include <string.h>

#include "base/spool.h"

struct stream {
	uint64_t key;
	struct piece *pieces; /* by position */
	size_t count, room;
	uint64_t checked_in;
	bool settled;
};

struct arrival {
	const struct stream *stream;
	uint64_t at;
};

static struct {
	struct idmap streams;
	struct arrival *arrivals; /* of every piece, in order */
	size_t count, room, saved[NR_SINKS];
	uint64_t bytes, review;
} text;

static struct stream *find_stream(uint64_t key)
{
	return idmap_get(&text.streams, (struct id){ key, 0 });
}

/* How many pieces start at or before @at. */
static size_t rank(const struct stream *stream, uint64_t at)
{
	size_t low = 0, high = stream->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (stream->pieces[middle].at <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct piece *text_find(uint64_t key, uint64_t at)
{
	const struct stream *stream = find_stream(key);
	size_t n = stream ? rank(stream, at) : 0;
	const struct piece *piece = n ? &stream->pieces[n - 1] : NULL;

	return piece && at - piece->at < piece->size ? piece : NULL;
}

uint64_t text_end(uint64_t stream, uint64_t at)
{
	for (const struct piece *piece; (piece = text_find(stream, at));)
		at = piece->at + piece->size;
	return at;
}

static size_t fact_size(const struct piece *piece)
{
	return piece->splice.stream ? sizeof(struct fact_splice) :
				      sizeof(struct fact_text) + piece->size;
}

static void insert(uint64_t key, const struct piece *piece)
{
	struct stream *stream = find_stream(key);
	size_t n;

	if (!stream) {
		stream = xalloc(sizeof(*stream));
		stream->key = key;
		idmap_put(&text.streams, (struct id){ key, 0 }, stream);
	}
	stream->pieces = xgrow(stream->pieces, stream->count, &stream->room, sizeof(*piece));
	n = rank(stream, piece->at);
	text.arrivals = xgrow(text.arrivals, text.count, &text.room, sizeof(*text.arrivals));
	text.arrivals[text.count++] = (struct arrival){ stream, piece->at };
	memmove(stream->pieces + n + 1, stream->pieces + n, (stream->count++ - n) * sizeof(*piece));
	stream->pieces[n] = *piece;
	text.bytes += fact_size(piece);
}

void text_add(const struct message *fact)
{
	const struct fact_text *printed = (const void *)fact;
	struct piece piece = { .at = printed->at, .size = 1 };

	if (text_find(printed->stream, printed->at))
		return;
	if (fact->kind == FACT_SPLICE) {
		piece.splice = ((const struct fact_splice *)fact)->span;
	} else {
		piece.size = fact->size - (uint32_t)sizeof(*printed);
		piece.spooled = spool_put(printed->text, piece.size);
	}
	insert(printed->stream, &piece);
}

/* The recursion is as deep as steals were nested. */
static void check(struct stream *stream)
{
	uint64_t sound_from = 0, end = 0;

	stream->checked_in = text.review;
	for (size_t i = 0; i < stream->count; i++) {
		struct piece *piece = &stream->pieces[i];

		if (piece->at != end)
			sound_from = piece->at;
		end = piece->at + piece->size;
		if (piece->splice.stream && !text_whole(&piece->splice))
			sound_from = end;
		piece->sound_from = sound_from;
	}
}

bool text_whole(const struct span *span)
{
	struct stream *stream = find_stream(span->stream);
	const struct piece *last = text_find(span->stream, span->to - 1);

	if (span->from == span->to)
		return true;
	if (!last)
		return false;
	if (stream->checked_in != text.review)
		check(stream);
	return last->sound_from <= span->from;
}

void text_review(void)
{
	text.review++;
}

void text_settle(const struct span *span)
{
	struct stream *stream = find_stream(span->stream);

	if (!stream || stream->settled)
		return;
	stream->settled = true;
	for (size_t i = 0; i < stream->count; i++)
		text_settle(&stream->pieces[i].splice);
}

static void keep_only(bool checked)
{
	struct idmap all = text.streams;
	struct stream *stream;
	size_t kept = 0;

	for (size_t i = 0; checked && i < text.count; i++)
		if (text.arrivals[i].stream->checked_in == text.review)
			text.arrivals[kept++] = text.arrivals[i];
	text.count = kept;
	memset(text.saved, 0, sizeof(text.saved));
	text.streams = (struct idmap){ 0 };
	idmap_for_each(stream, &all) {
		if (checked && stream->checked_in == text.review) {
			idmap_put(&text.streams, (struct id){ stream->key, 0 }, stream);
			continue;
		}
		while (stream->count)
			text.bytes -= fact_size(&stream->pieces[--stream->count]);
		free(stream->pieces);
		free(stream);
	}
	idmap_clear(&all);
}

void text_drop_unneeded(void)
{
	keep_only(true);
}

void text_clear(void)
{
	keep_only(false);
	spool_clear();
}

size_t text_fact(uint64_t stream, const struct piece *piece, void *fact)
{
	struct fact_text *printed = fact;

	*printed = (struct fact_text){
		.head = { piece->splice.stream ? FACT_SPLICE : FACT_TEXT, fact_size(piece) },
		.stream = stream,
		.at = piece->at,
	};
	if (piece->splice.stream)
		((struct fact_splice *)fact)->span = piece->splice;
	else
		spool_get(piece->spooled, printed->text, piece->size);
	return printed->head.size;
}

size_t text_next_unsaved(enum fact_sink sink, void *fact)
{
	while (text.saved[sink] < text.count) {
		const struct arrival *next = &text.arrivals[text.saved[sink]++];

		if (sink != SINK_MIRROR || !next->stream->settled)
			return text_fact(next->stream->key, text_find(next->stream->key, next->at),
					 fact);
	}
	return 0;
}

void text_mark_all(enum fact_sink sink, bool saved)
{
	text.saved[sink] = saved ? text.count : 0;
}

uint64_t text_bytes(void)
{
	return text.bytes;
}
