// SPDX-License-Identifier: MIT
/*
 * No two leads ever write one inode. Each fills a draft of its own, renames it into place once
 * it is longer than what is there, and goes on writing to it. So the name always leads to a
 * prefix of the output.
 *
 * A lead may freeze between comparing and renaming. So one that finishes puts its file in place,
 * removes all drafts, and then checks that its file is still there: an older draft can no longer
 * be renamed, and a newer one is compared with the whole output.
 */
#include "node/transcript_sink.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/id.h"
#include "base/path.h"
#include "job/folder.h"

#define CHECK_NS (500 * MSEC)
/* Two leads at once would otherwise do nothing but copy. */
#define DISPLACED_NS (3 * SEC)

static void folder_of(char to[PATH_MAX], const char *path)
{
	snprintf(to, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path + 1), path);
}

/* The last link may lead to a file that is yet to be made. */
static int follow_links(char to[PATH_MAX], const char *path)
{
	char link[PATH_MAX], folder[PATH_MAX], next[PATH_MAX];

	path_real(to, path);
	for (int hops = 0; hops < MAXSYMLINKS; hops++) {
		ssize_t size = readlink(to, link, sizeof(link) - 1);

		if (size < 0)
			return 0;
		link[size] = '\0';
		folder_of(folder, to);
		if (!path_join(next, folder, link))
			return -ENAMETOOLONG;
		path_real(to, next);
	}
	return -ELOOP;
}

void sink_name(struct sink_target *target, const char *path)
{
	snprintf(target->name, sizeof(target->name), "%s", quoted(path_short(path)));
}

int sink_aim(struct sink_target *target, const char *path, mode_t mode)
{
	char folder[PATH_MAX];
	int err;

	*target = (struct sink_target){ .mode = mode };
	sink_name(target, path);
	if (stat(path, &target->found) ? errno != ENOENT : eaccess(path, W_OK))
		return -errno;
	if (S_ISDIR(target->found.st_mode))
		return -EISDIR;
	target->is_file = !target->found.st_mode || S_ISREG(target->found.st_mode);
	if (!target->is_file)
		return path_join(target->path, "/", path) ? 0 : -ENAMETOOLONG;
	err = follow_links(target->path, path);
	folder_of(folder, target->path);
	return !err && eaccess(folder, W_OK) ? -errno : err;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool sink_in_place(const struct sink *sink)
{
	struct stat own, there;

	return !fstat(sink->fd, &own) && !stat(sink->target->path, &there) &&
	       same_file(&own, &there);
}

/* A hash, since the file's own name may be as long as a name can be. */
static void draft_prefix(char to[NAME_MAX], const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	snprintf(to, NAME_MAX, JOB_DRAFT_PREFIX "%016" PRIx64 "-", id_of(name, strlen(name)).lo);
}

static void remove_drafts(const char *path)
{
	static _Alignas(struct dirent64) char entries[32 * KIB];
	char folder[PATH_MAX], prefix[NAME_MAX];
	const struct dirent64 *entry;
	ssize_t size;
	int dir;

	folder_of(folder, path);
	draft_prefix(prefix, path);
	dir = open(folder, O_RDONLY | O_DIRECTORY);
	if (dir < 0)
		return;
	while ((size = getdents64(dir, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < size; at += entry->d_reclen) {
			entry = (const void *)(entries + at);
			if (!strncmp(entry->d_name, prefix, strlen(prefix)))
				unlinkat(dir, entry->d_name, 0);
		}
	}
	close(dir);
}

void sink_leave(struct sink *sink)
{
	if (!sink->target->is_file || sink->fd < 0)
		return;
	close(sink->fd);
	if (sink->draft[0])
		unlink(sink->draft);
	sink->fd = -1;
	sink->draft[0] = '\0';
	sink->written = 0;
}

static enum sink_state displaced(struct sink *sink)
{
	sink_leave(sink);
	sink->afresh = false;
	sink->check_at = now_ns() + DISPLACED_NS;
	return SINK_MOVED;
}

static enum sink_state failed(struct sink *sink)
{
	/* Over NFS, this is how a file that another lead has removed looks. */
	if (errno == ESTALE && sink->target->is_file && sink->fd >= 0)
		return displaced(sink);
	sink->error = errno;
	return SINK_IDLE;
}

static enum sink_state start_draft(struct sink *sink)
{
	const struct sink_target *target = sink->target;
	char folder[PATH_MAX], prefix[NAME_MAX], name[NAME_MAX + 32];

	/* Only once, or two leads could keep removing each other's. */
	if (!sink->swept)
		remove_drafts(target->path);
	sink->swept = true;
	folder_of(folder, target->path);
	draft_prefix(prefix, target->path);
	snprintf(name, sizeof(name), "%s%016" PRIx64, prefix, random_u64());
	errno = ENAMETOOLONG;
	if (path_join(sink->draft, folder, name))
		sink->fd = open(sink->draft, O_WRONLY | O_CREAT | O_EXCL,
				target->found.st_mode ? 0600 : target->mode);
	if (sink->fd < 0)
		return failed(sink);
	if (target->found.st_mode)
		fchmod(sink->fd, target->found.st_mode & ACCESSPERMS);
	return SINK_MOVED;
}

static enum sink_state copy(struct sink *sink, int from, uint64_t *at, uint64_t length)
{
	static char text[256 * KIB];
	ssize_t size = pread(from, text, MIN(length - *at, sizeof(text)), (off_t)*at);

	if (size > 0)
		size = write(sink->fd, text, (size_t)size);
	if (size < 0 && errno != EINTR && errno != EAGAIN)
		return failed(sink);
	if (size <= 0)
		return SINK_BLOCKED;
	*at += (uint64_t)size;
	return SINK_MOVED;
}

static enum sink_state step_stream(struct sink *sink, int from, uint64_t length)
{
	struct sink_target *target = sink->target;

	if (sink->fd < 0) {
		sink->fd = open(target->path, O_WRONLY | O_NONBLOCK | O_NOCTTY);
		if (sink->fd < 0 && errno == ENXIO && S_ISFIFO(target->found.st_mode))
			return SINK_BLOCKED;
		if (sink->fd < 0)
			return failed(sink);
		fcntl(sink->fd, F_SETFL, 0);
	}
	if (target->streamed >= length)
		return SINK_IDLE;
	if (poll(&(struct pollfd){ .fd = sink->fd, .events = POLLOUT }, 1, 0) <= 0)
		return SINK_BLOCKED;
	return copy(sink, from, &target->streamed, length);
}

/* Whether a file of @length bytes is better than what has the name. */
static bool improves(const struct sink *sink, uint64_t length)
{
	const struct stat *found = &sink->target->found;
	/* Unlike stat(), opening makes NFS ask the server. */
	int fd = open(sink->target->path, O_RDONLY | O_NONBLOCK);
	struct stat there;
	bool absent = fd < 0 ? stat(sink->target->path, &there) : fstat(fd, &there);

	if (fd >= 0)
		close(fd);
	if (absent || (uint64_t)there.st_size < length)
		return true;
	/* A first lead that slept must not drop what a later one has published. */
	return sink->afresh && same_file(found, &there) &&
	       !memcmp(&found->st_mtim, &there.st_mtim, sizeof(there.st_mtim));
}

static enum sink_state place(struct sink *sink)
{
	if (rename(sink->draft, sink->target->path))
		return errno == ENOENT ? displaced(sink) : failed(sink);
	sink->draft[0] = '\0';
	sink->afresh = false;
	return SINK_MOVED;
}

static enum sink_state step_file(struct sink *sink, int from, uint64_t length)
{
	bool due = now_ns() >= sink->check_at;

	if (due)
		sink->check_at = now_ns() + CHECK_NS;
	if (sink->fd < 0)
		return due && improves(sink, length) ? start_draft(sink) : SINK_IDLE;
	if (sink->draft[0] && improves(sink, sink->written))
		return place(sink);
	if (due && !sink->draft[0] && !sink_in_place(sink))
		return displaced(sink);
	/* Or a reader on another machine would see nothing for half a minute. */
	if (due && sync_file_range(sink->fd, 0, 0, SYNC_FILE_RANGE_WRITE) && errno == ESTALE)
		return displaced(sink);
	return sink->written < length ? copy(sink, from, &sink->written, length) : SINK_IDLE;
}

enum sink_state sink_step(struct sink *sink, int from, uint64_t length)
{
	if (sink->error)
		return SINK_IDLE;
	return (sink->target->is_file ? step_file : step_stream)(sink, from, length);
}

static enum sink_state sync_name(struct sink *sink)
{
	char folder[PATH_MAX];
	int fd;

	folder_of(folder, sink->target->path);
	fd = open(folder, O_RDONLY | O_DIRECTORY);
	if (fd < 0)
		return SINK_IDLE;
	/* Some file systems cannot sync a folder. */
	if (fsync(fd) && errno != EINVAL)
		sink->error = errno;
	close(fd);
	return SINK_IDLE;
}

enum sink_state sink_settle(struct sink *sink, int from, uint64_t length, bool whole)
{
	if (sink->error || !sink->target->is_file)
		return sink_step(sink, from, length);
	if (sink->fd < 0)
		return whole || improves(sink, length) ? start_draft(sink) : SINK_IDLE;
	if (sink->written < length)
		return copy(sink, from, &sink->written, length);
	if (fdatasync(sink->fd))
		return failed(sink);
	if (sink->draft[0])
		return whole || improves(sink, length) ? place(sink) : displaced(sink);
	if (whole)
		remove_drafts(sink->target->path);
	return sink_in_place(sink) ? sync_name(sink) : displaced(sink);
}
