/* SPDX-License-Identifier: MIT */
/* One place that a transcript is copied to: a stream, or a file that other leads also write. */
#ifndef NODE_TRANSCRIPT_SINK_H
#define NODE_TRANSCRIPT_SINK_H

#include <limits.h>
#include <sys/stat.h>

#include "base/base.h"

/* Made by the driver, in memory that outlives a publisher. */
struct sink_target {
	char path[PATH_MAX]; /* without links for a file; empty for a stream that is open */
	char name[PATH_MAX]; /* for messages */
	bool is_file;
	struct stat found; /* what had the name when this node started, or zeroes */
	mode_t mode;	   /* of a new file, before the umask */
	uint64_t streamed; /* a stream cannot start over */
};

struct sink {
	struct sink_target *target;
	int fd;		      /* or -1 */
	int error;	      /* an errno that has ended the copying */
	uint64_t written;     /* to a file */
	char draft[PATH_MAX]; /* the file's name until it is in place, then empty */
	bool afresh;	      /* what was found may give way to a shorter file */
	bool swept;
	uint64_t check_at; /* when to look again at what has the name */
};

enum sink_state {
	SINK_IDLE,  /* nothing is left to do, or it has failed */
	SINK_MOVED, /* call again */
	SINK_BLOCKED
};

void sink_name(struct sink_target *target, const char *path);

/* Fill @target for @path. Returns 0, or -errno if a lead could not write there. */
int sink_aim(struct sink_target *target, const char *path, mode_t mode);

/* Copy some more of the first @length bytes of @from. A signal ends a write that blocks. */
enum sink_state sink_step(struct sink *sink, int from, uint64_t length);

/*
 * As sink_step(), but SINK_IDLE means that all is durable. Only a @whole transcript replaces
 * a longer file.
 */
enum sink_state sink_settle(struct sink *sink, int from, uint64_t length, bool whole);

/* Let go of a file. A further step starts from its first byte. */
void sink_leave(struct sink *sink);

/* Whether the target's name leads to this sink's file. */
bool sink_in_place(const struct sink *sink);

#endif
