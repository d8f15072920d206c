/* SPDX-License-Identifier: MIT */
/* The envelope of JOB_MANIFEST, and how values that JSON cannot hold are written in it. */
#ifndef JOB_MANIFEST_H
#define JOB_MANIFEST_H

#include <jansson.h>

#include "base/id.h"

#define MANIFEST_MAGIC "{\"filch_job\": "
#define MANIFEST_FORMAT 1
/* With stores, whose facts a filch that knows only the first format would take to be lost. */
#define MANIFEST_FORMAT_STORES 2

enum manifest_state {
	MANIFEST_GOOD,
	MANIFEST_NONE, /* missing or empty */
	MANIFEST_DAMAGED,
	MANIFEST_OTHER_FORMAT,
	MANIFEST_UNREADABLE, /* see errno */
};

/* Sets @json, to be released, if the manifest in @dir is good. */
enum manifest_state manifest_read(int dir, json_t **json);

/* The same for the @size bytes at @text, which a NUL follows. */
enum manifest_state manifest_parse(const char *text, size_t size, json_t **json);

/* That of the folder at @path, to be released, or NULL. */
json_t *manifest_at(const char *path);

/* Both are 0 for NULL. See struct job_lineage. */
uint64_t manifest_key(const json_t *manifest);
uint64_t manifest_generation(const json_t *manifest);

/* The text of a manifest whose members are the @size bytes at @members. To be freed. */
char *manifest_seal(const char *members, size_t size, bool has_stores);

/* The text of @manifest, which was read, has been altered, and is taken over. To be freed. */
char *manifest_reseal(json_t *manifest);

/* A string, or {"hex": ...} for bytes that are not UTF-8. */
json_t *bytes_to_json(const char *bytes);

/* To be freed. Anything that bytes_to_json() did not make gives "". */
char *bytes_from_json(const json_t *json);

json_t *u64_to_json(uint64_t value);
uint64_t u64_from_json(const json_t *json);
json_t *id_to_json(struct id id);
struct id id_from_json(const json_t *json);

/* A list of bytes_to_json() as words for a shell, from the one at @first. To be freed. */
char *words_from_json(const json_t *list, size_t first);

/* @json, which is taken over, as text to be freed. */
char *text_of_json(json_t *json, size_t flags);

#endif
