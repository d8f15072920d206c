/* SPDX-License-Identifier: MIT */
/*
 * Writing a store. A segment starts as a copy of all live facts; once that copy is whole and
 * durable it replaces the other segments, and later facts are appended to it.
 *
 * Calls wait for the disk, allocate nothing, and return 0 or -errno. After an error, only
 * writer_drop() may follow, and then writer_begin(): the segment is never written again.
 */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "store/direct.h"
#include "store/format.h"

/* However often writers are killed, a folder holds no more segments. */
#define SEGMENTS_MAX 4

/* Before a commit, a write ends at a multiple of this, which every grain divides. */
#define WRITER_BLOCK (4 * KIB)

struct writer;

/* Where the segments go. */
struct writer_medium {
	/* Start a segment, and set ->segment. */
	int (*create)(struct writer *w);
	/* Put @size bytes of ->buffer at ->written. An error may come from a later call. */
	int (*write)(struct writer *w, size_t size);
	/* Make ->written bytes durable. */
	int (*sync)(struct writer *w);
	/* The segment is whole, with ->committed bytes: note that, and delete the others. */
	int (*mark)(struct writer *w);
	/* Called without a segment too. */
	void (*drop)(struct writer *w);
};

struct writer {
	const struct writer_medium *medium;
	size_t grain; /* of writes; a commit pads to it with zeros */
	uint64_t key;
	bool open; /* there is a segment */
	uint64_t segment, salt;
	uint64_t written, committed; /* lengths of the segment */
	bool whole;		     /* it holds all that the others do */
	bool marked;		     /* the mark may name it */

	/* In a folder: */
	struct disk *disk;
	int dir;
	int fd, mark_fd; /* -1 without a segment */
	enum {
		BULK_UNTRIED,
		BULK_OPEN,
		BULK_REFUSED
	} bulk;
	struct direct direct; /* for bulk */
	bool alone;	      /* there is no other to replace */

	size_t buffered;
	_Alignas(RECORD_ALIGN) char buffer[2 * STORE_FACT_MAX];
};

/* Set @w up for the folder @dir, or for any @medium. */
void writer_init(struct writer *w, struct disk *disk, int dir, uint64_t key);
void writer_attach(struct writer *w, const struct writer_medium *medium, size_t grain,
		   uint64_t key);

/* Commit and close the open segment, if any, and start a new one. */
int writer_begin(struct writer *w);
int writer_add(struct writer *w, const void *fact, size_t size);

/* Every live fact has been added since writer_begin(). The next commit acts on that. */
void writer_whole(struct writer *w);

/* Make all that was added durable. */
int writer_commit(struct writer *w);

/* Close the segment and cut off what is not committed. One that was never whole is deleted. */
void writer_drop(struct writer *w);

#endif
