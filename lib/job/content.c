// SPDX-License-Identifier: MIT
#include "job/content.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/manifest.h"

/* The digest is chained by blocks, so this is part of the format. */
#define BLOCK (64 * KIB)
/* The program's descriptor may have O_DIRECT. */
#define BLOCK_ALIGN (4 * KIB)
/* Longer than the coarsest file system's tick. */
#define SETTLE_SECONDS 2

static const char *const kind_names[] = {
	[CONTENT_FILE] = "file",	 [CONTENT_ABSENT] = "absent",
	[CONTENT_STREAM] = "stream",	 [CONTENT_UNREADABLE] = "unreadable",
	[CONTENT_UNSTEADY] = "unsteady",
};

uint64_t content_stamp(const struct stat *st)
{
	int64_t parts[] = { (int64_t)st->st_dev, (int64_t)st->st_ino, st->st_size,
			    st->st_mtim.tv_sec,	 st->st_mtim.tv_nsec, st->st_ctim.tv_sec,
			    st->st_ctim.tv_nsec };

	return checksum(parts, sizeof(parts), 0) | 1;
}

static bool digest_bytes(int fd, size_t size, struct id *digest)
{
	char *memory = xrealloc(NULL, BLOCK + BLOCK_ALIGN);
	char *block = memory + (-(uintptr_t)memory & (BLOCK_ALIGN - 1));
	size_t done = 0, filled = 0;
	ssize_t got = 1;

	while (done < size && got > 0) {
		got = TEMP_FAILURE_RETRY(pread(fd, block + filled, BLOCK - filled, (off_t)done));
		if (got < 0)
			break;
		done += (size_t)got;
		filled += (size_t)got;
		if (filled == BLOCK || done >= size || !got) {
			*digest = id_derive(*digest, block, filled);
			filled = 0;
		}
	}
	free(memory);
	return got >= 0;
}

struct content content_of(int fd, const struct content *known)
{
	struct content content = { .kind = CONTENT_UNREADABLE };
	struct stat st;
	bool large;

	if (fstat(fd, &st))
		return content;
	if (!S_ISREG(st.st_mode))
		return (struct content){ .kind = CONTENT_STREAM };
	content.stamp = content_stamp(&st);
	if (known && known->settled && known->stamp == content.stamp)
		return *known;
	content.size = (uint64_t)st.st_size;
	content.settled = time(NULL) - st.st_ctim.tv_sec > SETTLE_SECONDS;
	large = content.size > CONTENT_DIGEST_MAX;
	if (large)
		content.digest = id_of(&st.st_mtim, sizeof(st.st_mtim));
	if (digest_bytes(fd, large ? BLOCK : content.size, &content.digest))
		content.kind = CONTENT_FILE;
	return content;
}

struct content content_at(const char *path, const struct content *known)
{
	struct content content = { .kind = CONTENT_UNREADABLE };
	struct stat st;
	int fd;

	if (stat(path, &st)) {
		if (errno == ENOENT || errno == ENOTDIR)
			content.kind = CONTENT_ABSENT;
		return content;
	}
	/* Opening a FIFO would wake its writer. */
	if (!S_ISREG(st.st_mode))
		return (struct content){ .kind = CONTENT_STREAM };
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0) {
		content = content_of(fd, known);
		close(fd);
	}
	return content;
}

const char *content_change(const struct content *was, const struct content *now)
{
	static const char *const became[] = {
		[CONTENT_FILE] = "it was not there then",
		[CONTENT_ABSENT] = "it is missing",
		[CONTENT_STREAM] = "it is not a regular file now",
		[CONTENT_UNREADABLE] = "it cannot be read",
		[CONTENT_UNSTEADY] = "it keeps changing",
	};

	if (was->kind != now->kind)
		return became[was->kind == CONTENT_ABSENT ? CONTENT_FILE : now->kind];
	if (was->size != now->size)
		return "size changed";
	if (id_equal(was->digest, now->digest))
		return NULL;
	return was->size > CONTENT_DIGEST_MAX ? "modification time or content changed" :
						"content changed";
}

json_t *content_to_json(const struct content *content, json_t *object)
{
	json_object_set_new(object, "kind", json_string(kind_names[content->kind]));
	if (content->kind != CONTENT_FILE)
		return object;
	json_object_set_new(object, "size", json_integer((json_int_t)content->size));
	json_object_set_new(object, "digest", id_to_json(content->digest));
	if (content->settled)
		json_object_set_new(object, "stamp", u64_to_json(content->stamp));
	return object;
}

struct content content_from_json(const json_t *object)
{
	const char *kind = json_string_value(json_object_get(object, "kind"));
	struct content content = {
		.kind = CONTENT_UNREADABLE,
		.size = (uint64_t)json_integer_value(json_object_get(object, "size")),
		.stamp = u64_from_json(json_object_get(object, "stamp")),
		.digest = id_from_json(json_object_get(object, "digest")),
	};

	content.settled = content.stamp;
	for (size_t i = 0; kind && i < ARRAY_SIZE(kind_names); i++)
		if (!strcmp(kind, kind_names[i]))
			content.kind = (enum content_kind)i;
	return content;
}
