// SPDX-License-Identifier: MIT
#include "node/agent_files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "job/job.h"
#include "node/agent_wire.h"
#include "store/files.h"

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

int manifest_replace(struct disk *disk, int dir, const void *text, size_t size)
{
	return file_replace(disk, dir, JOB_MANIFEST, JOB_MANIFEST NEW,
			    &(struct iovec){ (void *)text, size }, 1, true);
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
	return file_replace(disk, dir, JOB_STATUS, JOB_STATUS NEW,
			    &(struct iovec){ (void *)text, size }, 1, false);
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
