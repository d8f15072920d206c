/* SPDX-License-Identifier: MIT */
/*
 * O_DIRECT writes that run behind their caller. They are gathered in aligned buffers, and one
 * is filled while the others are in flight. Calls return 0 or -errno, and use no malloc().
 */
#ifndef STORE_DIRECT_H
#define STORE_DIRECT_H

#include "store/disk.h"

#define DIRECT_DEPTH_MAX DISK_SYNC_MAX

struct direct_setup {
	int fd;
	int plain_fd; /* takes what the ring leaves undone */
	size_t grain, buffer_size;
	int depth; /* how many writes may be in flight */
};

struct direct_buffer {
	uint64_t offset;
	size_t size; /* 0 if it is free */
};

struct direct {
	struct direct_setup setup;
	struct disk disk;
	char *memory;
	struct direct_buffer buffers[DIRECT_DEPTH_MAX + 1];
	int filling, in_flight;
	int error; /* since the last drain */
	bool lost; /* track of a write, which may land at any time */
};

int direct_open(struct direct *direct, const struct direct_setup *setup, bool try_ring);

/* It drains, and leaves the descriptors open. */
void direct_close(struct direct *direct);

/* @offset is a multiple of the grain, and zeros fill the last grain. An error may be an earlier
 * write's. */
int direct_write(struct direct *direct, const void *data, size_t size, uint64_t offset);

/* Wait for all writes, even after an error. */
int direct_drain(struct direct *direct);

#endif
