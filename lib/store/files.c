// SPDX-License-Identifier: MIT
#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int file_write(struct disk *disk, int dir, const char *name, const struct iovec *parts,
	       size_t count, bool durable)
{
	int fd = openat(dir, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
	int err = 0;

	if (fd < 0)
		return -errno;
	for (size_t i = 0, at = 0; !err && i < count; at += parts[i++].iov_len)
		err = disk_write(disk, fd, parts[i].iov_base, parts[i].iov_len, at);
	if (!err && durable)
		err = disk_sync(disk, &(struct disk_sync){ .fd = fd }, 1);
	/* NFS reports a full disk only here. */
	if (close(fd) && !err)
		err = -errno;
	return err;
}

int file_replace(struct disk *disk, int dir, const char *name, const char *temp,
		 const struct iovec *parts, size_t count, bool durable)
{
	int err = file_write(disk, dir, temp, parts, count, durable);

	if (!err && renameat(dir, temp, dir, name))
		err = -errno;
	if (err)
		unlinkat(dir, temp, 0);
	if (err || !durable)
		return err;
	return disk_sync(disk, &(struct disk_sync){ .fd = dir, .folder = true }, 1);
}
