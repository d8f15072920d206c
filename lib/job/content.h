/* SPDX-License-Identifier: MIT */
/* What a file held at one moment, in a form that can be compared later. */
#ifndef JOB_CONTENT_H
#define JOB_CONTENT_H

#include <jansson.h>
#include <sys/stat.h>

#include "base/id.h"

/* A larger file is known by its size, its modification time and its first block. */
#define CONTENT_DIGEST_MAX (256 * MIB)

enum content_kind {
	CONTENT_FILE,
	CONTENT_ABSENT,
	CONTENT_STREAM, /* a pipe, a socket or a device: what was read is gone */
	CONTENT_UNREADABLE,
	CONTENT_UNSTEADY, /* seen twice, and not the same */
};

struct content {
	enum content_kind kind;
	bool settled; /* the stamp was so old that any later write must alter it */
	uint64_t size;
	uint64_t stamp; /* of the inode, the size and the times; 0 without a file */
	struct id digest;
};

uint64_t content_stamp(const struct stat *st);

/* Leaves the offset of @fd alone. @known, which may be NULL, can save reading the file. */
struct content content_of(int fd, const struct content *known);
struct content content_at(const char *path, const struct content *known);

/* NULL for the same content, else what happened, such as "size changed". */
const char *content_change(const struct content *was, const struct content *now);

/* Adds members to @object, and returns it. */
json_t *content_to_json(const struct content *content, json_t *object);
struct content content_from_json(const json_t *object);

#endif
