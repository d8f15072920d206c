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

/*
 * Several writes at once, on a disk that has a ring and no other use: at most DISK_SYNC_MAX.
 * If disk_start() returns false, reap the others and close the disk. disk_reap() waits for one,
 * sets *@result as pwrite() would or to -errno, and returns its @tag; or -1 if the ring has
 * failed, and the fate of the writes is unknown.
 */
bool disk_start(struct disk *disk, int fd, const void *data, size_t size, uint64_t offset, int tag);
int disk_reap(struct disk *disk, int *result);

#endif
