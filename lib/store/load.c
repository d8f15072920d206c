// SPDX-License-Identifier: MIT
/* Reading a store back, through any damage. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"

#define WINDOW MIB
#define BLOCK (4 * KIB)
#define LENGTH_UNKNOWN UINT64_MAX
#define REDONE "the work that is lost will be done again"

struct load {
	int dir;
	const char *path;
	uint64_t key;
	void (*found)(const void *fact, size_t size);
	uint64_t *segments;
	size_t nr_segments;
	struct mark mark;
	int mark_error;
	struct store_summary summary;
};

/* One pass over a segment. It is read, not mapped: a bad sector must not raise SIGBUS. */
struct scan {
	struct segment_name name;
	int fd;
	uint64_t salt, size;
	char *window;
	uint64_t start, end; /* the part of the file that the window holds */
	uint64_t good_end;   /* of the last good record, or the header */
	uint64_t facts;
	uint64_t skipped; /* bad bytes before good_end */
};

static struct store_summary last_load;

static bool read_exactly(int fd, char *to, size_t size, uint64_t offset)
{
	return TEMP_FAILURE_RETRY(pread(fd, to, size, (off_t)offset)) == (ssize_t)size;
}

/* A block that cannot be read becomes zeros, which is damage like any other. */
static void read_or_zero(int fd, char *to, size_t size, uint64_t offset)
{
	if (read_exactly(fd, to, size, offset))
		return;
	for (size_t at = 0, part; at < size; at += part) {
		part = BLOCK - (offset + at) % BLOCK;
		if (part > size - at)
			part = size - at;
		if (!read_exactly(fd, to + at, part, offset + at))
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
		read_or_zero(scan->fd, scan->window + kept, more, scan->end);
		scan->start = offset;
		scan->end += more;
	}
	return scan->window + (offset - scan->start);
}

static void scan_records(struct load *load, struct scan *scan)
{
	uint64_t at = sizeof(struct segment_header);

	while (at + sizeof(struct record_header) < scan->size) {
		const struct record_header *record = window_at(scan, at);
		size_t size = record_decode(record, scan->end - at, scan->salt, at);

		if (!size) {
			at += RECORD_ALIGN;
			continue;
		}
		load->found(record + 1, size);
		load->summary.bytes += size;
		scan->facts++;
		scan->skipped += at - scan->good_end;
		at += record_size(size);
		scan->good_end = at;
	}
}

/* How much of @segment was reported durable. What comes after may be torn by a crash. */
static uint64_t committed_length(const struct load *load, uint64_t segment)
{
	if (load->mark_error || segment < load->mark.segment)
		return LENGTH_UNKNOWN;
	if (segment > load->mark.segment)
		return 0;
	return load->mark.length ? load->mark.length : LENGTH_UNKNOWN;
}

/* Returns whether there was anything to report. */
static bool report_loss(const char *path, const struct scan *scan, uint64_t committed)
{
	uint64_t tail = scan->size - scan->good_end;
	const char *name = scan->name.text;

	if (committed != LENGTH_UNKNOWN && scan->size < committed)
		say("%s/%s is damaged: cut short, from %" PRIu64 " bytes to %" PRIu64 "; %" PRIu64
		    " good records are used, and " REDONE,
		    path, name, committed, scan->size, scan->facts);
	else if (committed && !scan->size)
		say("%s/%s is damaged: it is empty; " REDONE, path, name);
	else if (scan->skipped || (tail && scan->good_end < committed))
		say("%s/%s is damaged: %" PRIu64 " of its %" PRIu64 " bytes are bad; %" PRIu64
		    " good records are used, and " REDONE,
		    path, name, scan->skipped + tail, scan->size, scan->facts);
	else if (tail)
		say("%s/%s ends in an unfinished write, as is usual after a kill; its last %" PRIu64
		    " bytes are left out",
		    path, name, tail);
	else
		return !scan->size;
	return true;
}

static int scan_segment(struct load *load, struct scan *scan, uint64_t segment)
{
	const struct segment_header *header = window_at(scan, 0);

	switch (scan->size < sizeof(*header) ? HEADER_DAMAGED : header_decode(header, scan->salt)) {
	case HEADER_NEWER:
		return refuse(
			EX_DATAERR,
			"%s/%s has format version %" PRIu64 ", and this filch reads up to %d; "
			"resume with the newer filch, or start over with --fresh",
			load->path, scan->name.text, le64toh(header->version), SEGMENT_VERSION);
	case HEADER_FOREIGN:
		say("%s/%s is from another job, or was renamed; its records are not used",
		    load->path, scan->name.text);
		load->summary.untidy = true;
		return 0;
	case HEADER_GOOD:
		scan->good_end = sizeof(*header);
		break;
	case HEADER_DAMAGED:
		break;
	}
	scan_records(load, scan);
	if (report_loss(load->path, scan, committed_length(load, segment)))
		load->summary.untidy = true;
	return 0;
}

static int unreadable(const char *path, const char *name, const char *why)
{
	return refuse(EX_IOERR, "cannot read %s/%s: %s; mend that, or start over with --fresh",
		      path, name, why);
}

static int load_segment(struct load *load, uint64_t segment)
{
	struct scan scan = { .name = segment_name(segment),
			     .salt = segment_salt(load->key, segment) };
	struct stat st;
	int status;

	scan.fd = openat(load->dir, scan.name.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (scan.fd < 0)
		return unreadable(load->path, scan.name.text, strerror(errno));
	if (fstat(scan.fd, &st) || !S_ISREG(st.st_mode)) {
		close(scan.fd);
		return unreadable(load->path, scan.name.text, "not a regular file");
	}
	scan.size = (uint64_t)st.st_size;
	scan.window = xrealloc(NULL, WINDOW);
	status = scan_segment(load, &scan, segment);
	free(scan.window);
	close(scan.fd);
	return status;
}

static void list_segment(uint64_t segment, void *arg)
{
	struct load *load = arg;
	size_t at = load->nr_segments++;

	load->segments = xrealloc(load->segments, load->nr_segments * sizeof(segment));
	for (; at && load->segments[at - 1] > segment; at--)
		load->segments[at] = load->segments[at - 1];
	load->segments[at] = segment;
}

static bool is_listed(const struct load *load, uint64_t segment)
{
	for (size_t i = 0; i < load->nr_segments; i++)
		if (load->segments[i] == segment)
			return true;
	return false;
}

/* Returns whether there was anything to report. */
static bool report_mark(const struct load *load)
{
	if (load->mark_error == -ENOENT && !load->nr_segments)
		return false;
	if (load->mark_error)
		say("%s/" MARK_FILE " is %s; it holds no work, but without it a segment that was "
		    "cut short or deleted may go unnoticed",
		    load->path, load->mark_error == -ENOENT ? "missing or empty" : "damaged");
	else if (load->mark.length && !is_listed(load, load->mark.segment))
		say("%s/%s is missing, with its %" PRIu64 " bytes; " REDONE, load->path,
		    segment_name(load->mark.segment).text, load->mark.length);
	else
		return false;
	return true;
}

int store_load(int dir, const char *path, uint64_t key,
	       void (*found)(const void *fact, size_t size))
{
	struct load load = { .dir = dir, .path = path, .key = key, .found = found };
	int err = segments_visit(dir, list_segment, &load);
	int status = err ? unreadable(path, "", strerror(-err)) : 0;

	load.mark_error = mark_read(dir, key, &load.mark);
	for (size_t i = 0; !status && i < load.nr_segments; i++)
		status = load_segment(&load, load.segments[i]);
	if (!status && (report_mark(&load) || load.nr_segments > 1))
		load.summary.untidy = true;
	last_load = load.summary;
	free(load.segments);
	return status;
}

struct store_summary store_last_load(void)
{
	return last_load;
}
