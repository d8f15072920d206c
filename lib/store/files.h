/* SPDX-License-Identifier: MIT */
/* Small files that are written whole. Each call returns 0 or -errno, and allocates nothing. */
#ifndef STORE_FILES_H
#define STORE_FILES_H

#include <sys/uio.h>

#include "store/disk.h"

/* Create or empty @name, and fill it with @count @parts. */
int file_write(struct disk *disk, int dir, const char *name, const struct iovec *parts,
	       size_t count, bool durable);

/* Replace @name atomically, by way of @temp. */
int file_replace(struct disk *disk, int dir, const char *name, const char *temp,
		 const struct iovec *parts, size_t count, bool durable);

#endif
