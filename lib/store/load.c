// SPDX-License-Identifier: MIT
/* Reading a folder's segments back. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/scan.h"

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

static struct store_summary last_load;

static bool read_file(const struct segment_source *source, void *to, size_t size, uint64_t offset)
{
	const int *fd = source->from;

	return TEMP_FAILURE_RETRY(pread(*fd, to, size, (off_t)offset)) == (ssize_t)size;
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

static int load_segment(struct load *load, uint64_t segment)
{
	struct segment_name name = segment_name(segment);
	int fd = openat(load->dir, name.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC), status;
	struct segment_source source = {
		.path = load->path,
		.name = name.text,
		.salt = segment_salt(load->key, segment),
		.committed = committed_length(load, segment),
		.marked = !load->mark_error && load->mark.length && load->mark.segment == segment,
		.read = read_file,
		.from = &fd,
	};
	struct stat st;

	if (fd < 0)
		return refuse_unreadable(load->path, name.text, strerror(errno));
	if (fstat(fd, &st) || !S_ISREG(st.st_mode)) {
		close(fd);
		return refuse_unreadable(load->path, name.text, "not a regular file");
	}
	source.size = (uint64_t)st.st_size;
	status = segment_scan(&source, load->found, &load->summary);
	close(fd);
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

/* Whether the mark names a segment that is not there. */
static bool is_missing(const struct load *load)
{
	for (size_t i = 0; i < load->nr_segments; i++)
		if (load->segments[i] == load->mark.segment)
			return false;
	return !load->mark_error && load->mark.length;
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
	else if (is_missing(load))
		say("%s/%s is missing, with its %" PRIu64 " bytes; %s", load->path,
		    segment_name(load->mark.segment).text, load->mark.length, store_loss_text());
	else
		return false;
	return true;
}

int folder_load(int dir, const char *path, uint64_t key,
		void (*found)(const void *fact, size_t size), struct store_summary *summary)
{
	struct load load = { .dir = dir, .path = path, .key = key, .found = found };
	int err = segments_visit(dir, list_segment, &load);
	int status = err ? refuse_unreadable(path, "", strerror(-err)) : 0;

	load.mark_error = mark_read(dir, key, &load.mark);
	for (size_t i = 0; !status && i < load.nr_segments; i++)
		status = load_segment(&load, load.segments[i]);
	if (!status && (report_mark(&load) || load.nr_segments > 1))
		load.summary.untidy = true;
	if (is_missing(&load))
		load.summary.bad_bytes += load.mark.length;
	*summary = load.summary;
	free(load.segments);
	return status;
}

int store_load(int dir, const char *path, uint64_t key,
	       void (*found)(const void *fact, size_t size))
{
	return folder_load(dir, path, key, found, &last_load);
}

struct store_summary store_last_load(void)
{
	return last_load;
}
