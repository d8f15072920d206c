// SPDX-License-Identifier: MIT
#include "store/scan.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define WINDOW MIB
#define BLOCK (4 * KIB)
/* So many bad bytes past the committed length end a segment whose medium keeps no size. */
#define END_GAP MIB

/* One pass over a segment. It is read, not mapped: a bad sector must not raise SIGBUS. */
struct scan {
	const struct segment_source *source;
	struct store_summary *summary;
	uint64_t size;
	char *window;
	uint64_t start, end; /* the part of the segment that the window holds */
	uint64_t good_end;   /* of the last good record, or the header */
	uint64_t facts;
	uint64_t skipped; /* bad bytes before good_end */
};

static bool has_replicas;

void store_has_replicas(bool has)
{
	has_replicas = has;
}

const char *store_loss_text(void)
{
	return has_replicas ? "the other replicas are used for the rest" :
			      "the work that is lost will be done again";
}

/* A block that cannot be read becomes zeros, which is damage like any other. */
static void read_or_zero(const struct segment_source *source, char *to, size_t size,
			 uint64_t offset)
{
	if (source->read(source, to, size, offset))
		return;
	for (size_t at = 0, part; at < size; at += part) {
		part = BLOCK - (offset + at) % BLOCK;
		if (part > size - at)
			part = size - at;
		if (!source->read(source, to + at, part, offset + at))
			memset(to + at, 0, part);
	}
}

/* The bytes from @offset on: enough for the longest record, or all that are left. */
static const void *window_at(struct scan *scan, uint64_t offset)
{
	if (scan->end < scan->size && scan->end - offset < record_size(STORE_FACT_MAX)) {
		size_t kept = scan->end - offset;
		size_t more = WINDOW - kept;

		if (more > scan->size - scan->end)
			more = scan->size - scan->end;
		memmove(scan->window, scan->window + (offset - scan->start), kept);
		read_or_zero(scan->source, scan->window + kept, more, scan->end);
		scan->start = offset;
		scan->end += more;
	}
	return scan->window + (offset - scan->start);
}

/* How many of the @room bytes at @bytes, which are at @offset, are a commit's padding. */
static size_t padding_at(const struct scan *scan, const char *bytes, size_t room, uint64_t offset)
{
	size_t grain = scan->source->grain;
	size_t size = grain ? ALIGN_UP(offset, grain) - offset : 0;

	return size && size <= room && !*bytes && !memcmp(bytes, bytes + 1, size - 1) ? size : 0;
}

/* Several writes are in flight, so past the committed length a hole is no damage. */
static void pass_over(struct scan *scan, uint64_t at, size_t size)
{
	if (!scan->source->grain || scan->good_end < scan->source->committed)
		scan->skipped += at - scan->good_end;
	scan->good_end = at + size;
}

static bool is_past_end(const struct scan *scan, uint64_t at)
{
	return scan->source->grain && at > MAX(scan->good_end, scan->source->committed) + END_GAP;
}

static void scan_records(struct scan *scan, void (*found)(const void *fact, size_t size))
{
	const struct segment_source *source = scan->source;

	for (uint64_t at = sizeof(struct segment_header); at < scan->size;) {
		const struct record_header *record = window_at(scan, at);
		size_t size = record_decode(record, scan->end - at, source->salt, at);

		if (size) {
			found(record + 1, size);
			scan->summary->bytes += size;
			scan->facts++;
			size = record_size(size);
		} else if (at == scan->good_end) {
			size = padding_at(scan, (const char *)record, scan->end - at, at);
		} else if (is_past_end(scan, at)) {
			break;
		}
		if (size)
			pass_over(scan, at, size);
		at += size ?: RECORD_ALIGN;
	}
	if (source->grain)
		scan->size = MIN(scan->size, MAX(scan->good_end, source->committed));
}

static uint64_t bad_bytes(const struct scan *scan)
{
	uint64_t due = scan->source->committed;

	if (due == LENGTH_UNKNOWN)
		due = scan->size;
	return scan->skipped + (due > scan->good_end ? due - scan->good_end : 0);
}

/* Returns whether there was anything to report. */
static bool report_loss(const struct scan *scan)
{
	uint64_t tail = scan->size - scan->good_end, committed = scan->source->committed;
	const char *path = scan->source->path, *name = scan->source->name;

	if (committed != LENGTH_UNKNOWN && scan->size < committed)
		say("%s/%s is damaged: cut short, from %" PRIu64 " bytes to %" PRIu64 "; %" PRIu64
		    " good records are used, and %s",
		    path, name, committed, scan->size, scan->facts, store_loss_text());
	else if (committed && !scan->size)
		say("%s/%s is damaged: it is empty; %s", path, name, store_loss_text());
	else if (scan->skipped || (tail && scan->good_end < committed))
		say("%s/%s is damaged: %" PRIu64 " of its %" PRIu64 " bytes are bad; %" PRIu64
		    " good records are used, and %s",
		    path, name, scan->skipped + tail, scan->size, scan->facts, store_loss_text());
	else if (tail)
		say("%s/%s ends in an unfinished write, as is usual after a kill; its last %" PRIu64
		    " bytes are left out",
		    path, name, tail);
	else
		return !scan->size;
	return true;
}

static int scan_segment(struct scan *scan, void (*found)(const void *fact, size_t size))
{
	const struct segment_source *source = scan->source;
	const struct segment_header *header = window_at(scan, 0);

	switch (scan->size < sizeof(*header) ? HEADER_DAMAGED :
					       header_decode(header, source->salt)) {
	case HEADER_NEWER:
		return refuse(
			EX_DATAERR,
			"%s/%s has format version %" PRIu64 ", and this filch reads up to %d; "
			"resume with the newer filch, or start over with --fresh",
			source->path, source->name, le64toh(header->version), SEGMENT_VERSION);
	case HEADER_FOREIGN:
		/* A chunk that was not written yet still has its last segment's header. */
		if (source->grain)
			break;
		say("%s/%s is from another job, or was renamed; its records are not used",
		    source->path, source->name);
		scan->summary->bad_bytes += scan->size;
		scan->summary->untidy = true;
		return 0;
	case HEADER_GOOD:
		scan->good_end = sizeof(*header);
		break;
	case HEADER_DAMAGED:
		break;
	}
	scan_records(scan, found);
	scan->summary->facts += scan->facts;
	scan->summary->bad_bytes += bad_bytes(scan);
	scan->summary->whole |= source->marked && !bad_bytes(scan);
	scan->summary->untidy |= report_loss(scan);
	return 0;
}

int segment_scan(const struct segment_source *source, void (*found)(const void *fact, size_t size),
		 struct store_summary *summary)
{
	struct scan scan = { .source = source, .summary = summary, .size = source->size };
	int status;

	scan.window = xrealloc(NULL, WINDOW);
	status = scan_segment(&scan, found);
	free(scan.window);
	return status;
}

int refuse_unreadable(const char *path, const char *name, const char *why)
{
	return refuse(EX_IOERR, "cannot read %s/%s: %s; mend that, or start over with --fresh",
		      path, name, why);
}
