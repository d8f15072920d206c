/* SPDX-License-Identifier: MIT */
/*
 * A site is a store outside the job folder: a folder, a raw block device, or a range of DAX
 * memory. It belongs to one job, and holds an area for each writer incarnation: a manifest and
 * segments. area.h writes one; this is the side of the driver and the command. docs/media.md has
 * the formats.
 *
 * Every call waits for the medium, and so may hang with it. None keeps a descriptor.
 */
#ifndef STORE_SITE_H
#define STORE_SITE_H

#include "store/store.h"

/* A plain value, which a clone may use. (struct site){ .path = P } is a folder or a device. */
struct site {
	const char *path;
	struct dax_range *memory; /* or NULL */
};

/*
 * Make @site of the DAX memory that pool_store() gave, which messages call @path. Memory that
 * has no label is formatted. Only this process and its later clones may use it.
 * Returns 0 or -errno.
 */
int site_in_memory(struct site *site, const char *path, void *start, size_t size);

enum site_state {
	SITE_BLANK,	  /* an empty folder, or a formatted device that no job has */
	SITE_OWNED,	  /* by the job of .key */
	SITE_NEWER,	  /* of format .version */
	SITE_FOREIGN,	  /* a folder with other files; neither a folder nor a block device */
	SITE_UNFORMATTED, /* a device without a label: it needs `filch store init` */
	SITE_MISSING,
	SITE_UNREADABLE, /* for the reason in .error */
};

struct site_identity {
	enum site_state state;
	uint64_t key, version;
	int error; /* an errno */
};

/* Changes nothing, and allocates nothing. */
struct site_identity site_identify(const struct site *site);

/* 0 if the job of @key may use a site that is @identity; else an exit status, after saying why. */
int site_refuse(const struct site *site, const struct site_identity *identity, uint64_t key);

enum writer_fate {
	WRITER_GONE,	/* released, or fenced: the area will never change */
	WRITER_UNKNOWN, /* on another host: alive, frozen or dead */
	WRITER_LIVE,
};

struct site_area {
	uint64_t id;
	enum writer_fate writer;
	char *manifest; /* with a NUL; NULL if it is damaged, or not written yet */
};

struct site_areas {
	struct site_area *area; /* by rising id */
	size_t count;
};

/* List the areas of the job of @key. Returns 0 or -errno; @list is to be freed either way. */
int site_list(const struct site *site, uint64_t key, struct site_areas *list);
void site_areas_free(struct site_areas *list);

/*
 * As store_load(), for the area @id; @summary gets the counts. An area that is gone has no facts.
 * If its writer lives, a compaction meanwhile can look like damage.
 */
int site_read(const struct site *site, uint64_t key, uint64_t id,
	      void (*found)(const void *fact, size_t size), struct store_summary *summary);

/*
 * Remove the area @id, whose facts are safe elsewhere. A WRITER_UNKNOWN that turns out to live
 * gets -ENOENT from its next commit, and harms nothing. The site stays the job's.
 * Returns 0, also if there is no such area; -EBUSY for a WRITER_LIVE; or -errno.
 */
int site_retire(const struct site *site, uint64_t key, uint64_t id);

/*
 * Retire every area and make the site blank, if it is the job's of @key. Returns 0, also if it
 * was blank; -EBUSY, with nothing changed, if a writer is live; or as area_open().
 */
int site_free(const struct site *site, uint64_t key);

/* strerror(-@err), or better words for the errors that area_open() lists. Allocates nothing. */
const char *site_strerror(int err);

#endif
