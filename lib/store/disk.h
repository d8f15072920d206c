/* SPDX-License-Identifier: MIT */
/* Writes and syncs, through io_uring where it is allowed and by plain calls where not. */
#ifndef STORE_DISK_H
#define STORE_DISK_H

#include <liburing.h>

#include "base/base.h"

#define DISK_SYNC_MAX 4

struct disk {
	struct io_uring ring;
	bool has_ring;
};

struct disk_sync {
	int fd;
	bool folder;
};

void disk_open(struct disk *disk, bool try_ring);
void disk_close(struct disk *disk);

/* Write all of @data. Returns 0 or -errno. */
int disk_write(struct disk *disk, int fd, const void *data, size_t size, uint64_t offset);

/*
 * Make @files durable, in no order: the ring syncs them side by side, so that they share
 * one journal commit. Returns 0 or -errno. An error is reported once only, so a file that
 * met one must be given up.
 */
int disk_sync(struct disk *disk, const struct disk_sync *files, unsigned int count);

#endif
