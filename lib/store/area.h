/* SPDX-License-Identifier: MIT */
/*
 * An agent's side of a site: the one area that it writes.
 *
 *	area_open(), area_manifest(), then the calls of writer.h on &area->writer; area_close()
 *
 * Calls wait for the medium, use neither malloc() nor stdio, and return 0 or -errno. After an
 * error of the writer or the manifest, writer_drop() and try again, as in a job folder. After
 * -ENOENT the area may have been retired or deleted: close it and open another. That serves
 * after any error, and is the way back to a device that was disconnected.
 */
#ifndef STORE_AREA_H
#define STORE_AREA_H

#include "store/raw_space.h"
#include "store/site.h"
#include "store/writer.h"

/* Too large for a stack. */
struct area {
	struct writer writer;
	/* The rest is private. */
	const struct area_ops *ops;
	int lock;	      /* in a folder: the writer's file */
	struct tenant tenant; /* on a volume */
};

/*
 * Claim @site for the job of @key if it is blank, and make the area @id there. The caller
 * picks @id: not 0, and never used before in this job. Call this in the process that will write,
 * since its descriptors are the fence. A failure leaves nothing to close. Besides -errno:
 *
 *	-EKEYREJECTED		another job's
 *	-EPROTONOSUPPORT	a newer format
 *	-ENOTEMPTY		SITE_FOREIGN
 *	-EMEDIUMTYPE		SITE_UNFORMATTED
 *	-EUCLEAN		one of a device's two labels is damaged: it can only be read
 *	-EUSERS			a device has no seat left for this host
 */
int area_open(struct area *area, const struct site *site, struct disk *disk, uint64_t key,
	      uint64_t id);

/* Replace the manifest, atomically and durably. The first comes before the first segment. */
int area_manifest(struct area *area, const void *text, size_t size);

/* writer_drop(), without a commit, and tell others that this writer is gone. The facts stay. */
int area_close(struct area *area);

#endif
