/* SPDX-License-Identifier: MIT */
/* Reading one segment back through any damage, from any medium. */
#ifndef STORE_SCAN_H
#define STORE_SCAN_H

#include "store/format.h"

#define LENGTH_UNKNOWN UINT64_MAX

struct segment_source {
	const char *path, *name; /* for messages */
	uint64_t salt, size;
	uint64_t committed; /* what was reported durable, or LENGTH_UNKNOWN; the rest may be torn */
	bool marked;	    /* it was a whole copy */
	/* 0 for a file. On a volume commits are padded to this, and the size is only a bound. */
	size_t grain;
	bool (*read)(const struct segment_source *source, void *to, size_t size, uint64_t offset);
	void *from;
};

/* As store_load(). Adds to @summary. */
int segment_scan(const struct segment_source *source, void (*found)(const void *fact, size_t size),
		 struct store_summary *summary);

int refuse_unreadable(const char *path, const char *name, const char *why);

#endif
