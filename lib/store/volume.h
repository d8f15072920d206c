/* SPDX-License-Identifier: MIT */
/*
 * A volume is a run of bytes without a file system: a block device, or DAX memory. Calls return
 * 0 or -errno, and use no malloc().
 */
#ifndef STORE_VOLUME_H
#define STORE_VOLUME_H

#include "store/direct.h"
#include "store/host.h"
#include "store/site.h"

/* Whatever has a writer of its own has a sector of its own. No device with larger ones is used. */
#define SECTOR (4 * KIB)

struct volume;

struct volume_ops {
	int (*read)(struct volume *volume, void *to, size_t size, uint64_t offset);
	/*
	 * Start a write at a multiple of the grain; zeros fill its last grain. @data is free at
	 * once. Until the next sync, writes land in any order or not at all.
	 */
	int (*write)(struct volume *volume, const void *data, size_t size, uint64_t offset);
	/* Wait for all writes, even after an error. Only if @durable do they survive the power. */
	int (*sync)(struct volume *volume, bool durable);
	/* A lock on this host. It outlasts its holder until the holder's last write has ended. */
	bool (*lock)(struct volume *volume, unsigned int lock);
	void (*unlock)(struct volume *volume, unsigned int lock);
	bool (*is_locked)(struct volume *volume, unsigned int lock);
	void (*close)(struct volume *volume);
};

struct volume {
	const struct volume_ops *ops;
	uint64_t size;
	size_t grain;	    /* the least write that the medium takes */
	size_t atomic_size; /* the least that cannot tear its neighbours */
	struct host host;
	struct dax_range *range;

	/* A device: */
	int fd;
	struct direct direct;
	char *inbox; /* an aligned buffer for reads */
};

/* @flags are those of open(). */
int volume_open_device(struct volume *volume, const char *path, int flags, bool try_ring);
void volume_open_dax(struct volume *volume, struct dax_range *range);

/* For this process and its later clones, with @locks locks. NULL and errno if that fails. */
struct dax_range *dax_range_make(void *start, size_t size, size_t locks);

#endif
