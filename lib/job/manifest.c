// SPDX-License-Identifier: MIT
#include "job/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/folder.h"

#define U64_DIGITS 16

/* The first line. Its checksum covers every byte after it. */
static char *head_for(const char *rest, size_t size, long format)
{
	return xformat(MANIFEST_MAGIC "%ld, \"checksum\": \"%016" PRIx64 "\",\n", format,
		       checksum(rest, size, 0));
}

char *manifest_seal(const char *members, size_t size, bool has_stores)
{
	long format = has_stores ? MANIFEST_FORMAT_STORES : MANIFEST_FORMAT;
	char *head = head_for("", 0, format);
	size_t head_size = strlen(head);
	char *text = xrealloc(head, head_size + size + sizeof("\n}\n"));
	char *rest = text + head_size, *end = stpcpy(mempcpy(rest, members, size), "\n}\n");

	head = head_for(rest, (size_t)(end - rest), format);
	memcpy(text, head, (size_t)(rest - text));
	free(head);
	return text;
}

char *manifest_reseal(json_t *manifest)
{
	bool has_stores = json_object_get(manifest, "stores");
	char *members, *text;

	json_object_del(manifest, "filch_job");
	json_object_del(manifest, "checksum");
	members = text_of_json(manifest, JSON_EMBED | JSON_SORT_KEYS);
	text = manifest_seal(members, strlen(members), has_stores);
	free(members);
	return text;
}

static long format_of(const char *text)
{
	return strtol(text + strlen(MANIFEST_MAGIC), NULL, 10);
}

static enum manifest_state check(const char *text, size_t size)
{
	const char *rest = memchr(text, '\n', size);
	long format;
	char *head;
	bool sound;

	if (!size)
		return MANIFEST_NONE;
	if (!rest++ || strncmp(text, MANIFEST_MAGIC, strlen(MANIFEST_MAGIC)) != 0)
		return MANIFEST_DAMAGED;
	format = format_of(text);
	if (format != MANIFEST_FORMAT && format != MANIFEST_FORMAT_STORES)
		return MANIFEST_OTHER_FORMAT;
	head = head_for(rest, size - (size_t)(rest - text), format);
	sound = !strncmp(text, head, strlen(head));
	free(head);
	return sound ? MANIFEST_GOOD : MANIFEST_DAMAGED;
}

enum manifest_state manifest_parse(const char *text, size_t size, json_t **json)
{
	enum manifest_state state = check(text, size);

	*json = state == MANIFEST_GOOD ? json_loadb(text, size, 0, NULL) : NULL;
	if (!*json)
		return state == MANIFEST_GOOD ? MANIFEST_DAMAGED : state;
	/* The checksum does not cover the number. */
	if (format_of(text) == MANIFEST_FORMAT || json_object_get(*json, "stores"))
		return MANIFEST_GOOD;
	json_decref(*json);
	*json = NULL;
	return MANIFEST_OTHER_FORMAT;
}

enum manifest_state manifest_read(int dir, json_t **json)
{
	enum manifest_state state;
	size_t size;
	char *text = folder_read(dir, JOB_MANIFEST, &size);

	*json = NULL;
	if (!text)
		return errno == ENOENT ? MANIFEST_NONE : MANIFEST_UNREADABLE;
	state = manifest_parse(text, size, json);
	free(text);
	return state;
}

json_t *manifest_at(const char *path)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	json_t *manifest = NULL;

	if (dir >= 0) {
		manifest_read(dir, &manifest);
		close(dir);
	}
	return manifest;
}

uint64_t manifest_key(const json_t *manifest)
{
	return u64_from_json(json_object_get(manifest, "key"));
}

uint64_t manifest_generation(const json_t *manifest)
{
	return (uint64_t)json_integer_value(json_object_get(manifest, "generation"));
}

json_t *bytes_to_json(const char *bytes)
{
	json_t *json = json_string(bytes);
	char *hex;

	if (json)
		return json;
	hex = xalloc(2 * strlen(bytes) + 1);
	for (size_t i = 0; bytes[i]; i++)
		snprintf(hex + 2 * i, 3, "%02x", (unsigned char)bytes[i]);
	json = json_pack("{ss}", "hex", hex);
	free(hex);
	return json;
}

static uint64_t from_hex(const char *hex, int digits)
{
	char part[U64_DIGITS + 1];

	snprintf(part, sizeof(part), "%.*s", digits, hex);
	return strtoull(part, NULL, 16);
}

char *bytes_from_json(const json_t *json)
{
	const json_t *hex = json_object_get(json, "hex");
	size_t size = json_string_length(hex) / 2;
	char *bytes;

	if (json_is_string(json))
		return xformat("%s", json_string_value(json));
	bytes = xalloc(size + 1);
	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)from_hex(json_string_value(hex) + 2 * i, 2);
	return bytes;
}

json_t *u64_to_json(uint64_t value)
{
	return json_sprintf("%016" PRIx64, value);
}

uint64_t u64_from_json(const json_t *json)
{
	return json_is_string(json) ? from_hex(json_string_value(json), U64_DIGITS) : 0;
}

json_t *id_to_json(struct id id)
{
	return json_sprintf("%016" PRIx64 "%016" PRIx64, id.hi, id.lo);
}

struct id id_from_json(const json_t *json)
{
	const char *hex = json_string_value(json);

	if (json_string_length(json) / 2 != U64_DIGITS)
		return (struct id){ 0 };
	return (struct id){ from_hex(hex + U64_DIGITS, U64_DIGITS), from_hex(hex, U64_DIGITS) };
}

char *words_from_json(const json_t *list, size_t first)
{
	char *text = xalloc(1);
	size_t used = 0;

	for (size_t i = first; i < json_array_size(list); i++) {
		char *bytes = bytes_from_json(json_array_get(list, i)), *word = quote(bytes);

		text = xrealloc(text, used + strlen(word) + 2);
		used += (size_t)sprintf(text + used, "%s%s", used ? " " : "", word);
		free(word);
		free(bytes);
	}
	return text;
}

char *text_of_json(json_t *json, size_t flags)
{
	/* Not json_dumps(): the program may have given jansson an allocator of its own. */
	size_t size = json_dumpb(json, NULL, 0, flags | JSON_ENCODE_ANY);
	char *text = xalloc(size + 1);

	if (!size || json_dumpb(json, text, size, flags | JSON_ENCODE_ANY) != size)
		_exit(refuse(EX_OSERR, "out of memory"));
	json_decref(json);
	return text;
}
