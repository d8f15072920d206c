// SPDX-License-Identifier: MIT
#include "node/agent_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "job/job.h"
#include "node/agent_wire.h"

#define NEW ".new"

int manifest_secure(struct disk *disk, int dir)
{
	struct disk_sync files[] = {
		{ .fd = openat(dir, JOB_MANIFEST, O_RDONLY | O_CLOEXEC) },
		{ .fd = dir, .folder = true },
		{ .folder = true },
	};
	int err;

	if (files[0].fd < 0)
		return -errno;
	/* A parent that we may not read cannot be synced, and is no reason to save nothing. */
	files[2].fd = openat(dir, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	err = disk_sync(disk, files, files[2].fd < 0 ? 2 : 3);
	if (files[2].fd >= 0)
		close(files[2].fd);
	close(files[0].fd);
	return err;
}

static int write_file(struct disk *disk, int dir, const char *name, const void *text, size_t size,
		      bool durable)
{
	int fd = openat(dir, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
	int err;

	if (fd < 0)
		return -errno;
	err = disk_write(disk, fd, text, size, 0);
	if (!err && durable)
		err = disk_sync(disk, &(struct disk_sync){ .fd = fd }, 1);
	/* NFS reports a full disk only here. */
	if (close(fd) && !err)
		err = -errno;
	return err;
}

/* Put @temp in the place of @name, or delete it if writing it gave @err. */
static int install(int dir, const char *temp, const char *name, int err)
{
	if (!err && renameat(dir, temp, dir, name))
		err = -errno;
	if (err)
		unlinkat(dir, temp, 0);
	return err;
}

int manifest_replace(struct disk *disk, int dir, const void *text, size_t size)
{
	int err = write_file(disk, dir, JOB_MANIFEST NEW, text, size, true);

	err = install(dir, JOB_MANIFEST NEW, JOB_MANIFEST, err);
	return err ? err : disk_sync(disk, &(struct disk_sync){ .fd = dir, .folder = true }, 1);
}

int manifest_renew(struct disk *disk, int dir)
{
	int fd = openat(dir, JOB_MANIFEST, O_RDONLY | O_CLOEXEC);
	struct byte_queue text = { 0 };
	ssize_t size;
	int err;

	if (fd < 0)
		return -errno;
	while ((size = read(fd, queue_reserve(&text, 16 * KIB), 16 * KIB)) > 0)
		text.tail += (size_t)size;
	err = size < 0 ? -errno : manifest_replace(disk, dir, text.data, text.tail);
	queue_free(&text);
	close(fd);
	return err;
}

int status_replace(struct disk *disk, int dir, const void *text, size_t size)
{
	int err = write_file(disk, dir, JOB_STATUS NEW, text, size, false);

	return install(dir, JOB_STATUS NEW, JOB_STATUS, err);
}

int status_overwrite(struct disk *disk, int dir, const void *text, size_t size)
{
	int fd = openat(dir, JOB_STATUS, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = disk_write(disk, fd, text, size, 0);
	if (!err && ftruncate(fd, (off_t)size))
		err = -errno;
	close(fd);
	return err;
}
