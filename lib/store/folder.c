// SPDX-License-Identifier: MIT
#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PROBE_FILE "store.probe"

struct segment_name segment_name(uint64_t segment)
{
	struct segment_name name;

	snprintf(name.text, sizeof(name.text), "%08x-%08x.seg",
		 (uint32_t)(segment >> SEGMENT_SERIAL_SHIFT), (uint32_t)segment);
	return name;
}

static bool segment_parse(const char *name, uint64_t *segment)
{
	char *end;
	uint64_t serial = strtoull(name, &end, 16);

	if (*end != '-')
		return false;
	*segment = serial << SEGMENT_SERIAL_SHIFT | strtoull(end + 1, NULL, 16);
	return !strcmp(name, segment_name(*segment).text);
}

bool store_owns(const char *name)
{
	uint64_t segment;

	return !strcmp(name, MARK_FILE) || !strcmp(name, PROBE_FILE) ||
	       segment_parse(name, &segment);
}

int names_visit(int dir, void (*visit)(const char *name, void *arg), void *arg)
{
	/* A descriptor of our own, since other processes share the offset of @dir. */
	int fd = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4 * KIB];
	ssize_t size;
	int err;

	if (fd < 0)
		return -errno;
	while ((size = getdents64(fd, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
				visit(entry->d_name, arg);
			at += entry->d_reclen;
		}
	}
	err = size < 0 ? -errno : 0;
	close(fd);
	return err;
}

struct visitor {
	void (*visit)(uint64_t segment, void *arg);
	void *arg;
};

static void visit_if_segment(const char *name, void *arg)
{
	const struct visitor *visitor = arg;
	uint64_t segment;

	if (segment_parse(name, &segment))
		visitor->visit(segment, visitor->arg);
}

int segments_visit(int dir, void (*visit)(uint64_t segment, void *arg), void *arg)
{
	return names_visit(dir, visit_if_segment, &(struct visitor){ visit, arg });
}

int mark_read(int dir, uint64_t key, struct mark *mark)
{
	int fd = openat(dir, MARK_FILE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return -errno;
	size = read(fd, mark, sizeof(*mark));
	close(fd);
	if (!size)
		return -ENOENT;
	return size == sizeof(*mark) && mark_decode(mark, key) ? 0 : -EBADMSG;
}

int store_probe(int dir)
{
	struct rlimit limit;
	int fd, err;

	/* Asked, not tried: the write would raise SIGXFSZ in the user's process. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < sizeof(struct segment_header))
		return -EFBIG;
	fd = openat(dir, PROBE_FILE, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
		    0666);
	if (fd < 0)
		return -errno;
	err = write(fd, "", 1) < 0 ? -errno : 0;
	close(fd);
	unlinkat(dir, PROBE_FILE, 0);
	return err;
}

struct move {
	int from, to, err;
};

static void remove_segment(uint64_t segment, void *arg)
{
	struct move *move = arg;

	if (unlinkat(move->from, segment_name(segment).text, 0))
		move->err = -errno;
}

int store_remove(int dir)
{
	struct move move = { .from = dir };

	if (unlinkat(dir, MARK_FILE, 0) && errno != ENOENT)
		return -errno;
	return segments_visit(dir, remove_segment, &move) ?: move.err;
}

static void link_segment(uint64_t segment, void *arg)
{
	struct segment_name name = segment_name(segment);
	struct move *move = arg;

	if (linkat(move->from, name.text, move->to, name.text, 0))
		move->err = -errno;
}

int store_link(int from, int to)
{
	struct move move = { from, to, 0 };
	int err = segments_visit(from, link_segment, &move) ?: move.err;

	if (!err && linkat(from, MARK_FILE, to, MARK_FILE, 0) && errno != ENOENT)
		err = -errno;
	/* Some file systems cannot sync a folder. */
	return err || !fsync(to) || errno == EINVAL ? err : -errno;
}
