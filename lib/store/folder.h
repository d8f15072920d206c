/* SPDX-License-Identifier: MIT */
/* The store's files in a folder. Nothing here allocates. */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include "store/format.h"

#define MARK_FILE "store.mark"

/* A segment's id is a serial number over 32 random bits, so a later one is larger. */
#define SEGMENT_SERIAL_SHIFT 32

struct segment_name {
	char text[sizeof("00000000-00000000.seg")];
};

struct segment_name segment_name(uint64_t segment);

/* Call @visit for each file, or segment, in @dir, in no order. It may delete it. 0 or -errno. */
int names_visit(int dir, void (*visit)(const char *name, void *arg), void *arg);
int segments_visit(int dir, void (*visit)(uint64_t segment, void *arg), void *arg);

/* Returns 0; -ENOENT if there is no mark, or an empty one; -EBADMSG if it is bad; or -errno. */
int mark_read(int dir, uint64_t key, struct mark *mark);

/* store_load(), with its own @summary. This one does allocate. */
int folder_load(int dir, const char *path, uint64_t key,
		void (*found)(const void *fact, size_t size), struct store_summary *summary);

#endif
