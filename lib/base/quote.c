// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%"

/* C1 controls, line separators and the marks that reorder text act on a terminal. */
static bool is_visible(uint32_t code)
{
	return code >= 0xa0 && code <= 0x10ffff && !(code >= 0xd800 && code <= 0xdfff) &&
	       !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
}

/* The length of the visible UTF-8 character at @text, or 0. The program's locale has no say. */
static size_t visible_size(const char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *byte = (const unsigned char *)text;
	size_t size = *byte >= 0xf0 ? 4 : *byte >= 0xe0 ? 3 : 2;
	uint32_t code = *byte & (0xffu >> (size + 1));

	if (*byte < 0xc0 || *byte > 0xf4)
		return *byte >= ' ' && *byte <= '~';
	for (size_t i = 1; i < size; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (byte[i] & 0x3fu);
	}
	return code >= least[size] && is_visible(code) ? size : 0;
}

static bool all_visible(const char *text)
{
	for (size_t size; *text; text += size) {
		size = visible_size(text);
		if (!size)
			return false;
	}
	return true;
}

char *quote(const char *text)
{
	bool escapes = !all_visible(text);
	char *word, *end;

	if (*text && !text[strspn(text, PLAIN)])
		return xformat("%s", text);
	word = xalloc(4 * strlen(text) + sizeof("$''"));
	end = stpcpy(word, escapes ? "$'" : "'");
	while (*text) {
		size_t size = visible_size(text);

		if (!size || (escapes && strchr("'\\", *text)))
			end += sprintf(end, "\\%03o", (unsigned char)*text);
		else if (*text == '\'')
			end = stpcpy(end, "'\\''");
		else
			end = mempcpy(end, text, size);
		text += size ? size : 1;
	}
	*end = '\'';
	return word;
}

const char *quoted(const char *text)
{
	static _Thread_local char *recent[4];
	static _Thread_local unsigned int calls;
	char **slot = &recent[calls++ % ARRAY_SIZE(recent)];

	free(*slot);
	*slot = quote(text);
	return *slot;
}
