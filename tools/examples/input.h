/* SPDX-License-Identifier: MIT */
/* A text file, line by line, and the numbers in it. An error ends the program and says where. */
#ifndef EXAMPLES_INPUT_H
#define EXAMPLES_INPUT_H

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"

struct input {
	const char *path;
	char *text, *rest;
	int line;
};

__attribute__((format(printf, 3, 4))) static inline _Noreturn void
input_fail(const char *path, int line, const char *format, ...)
{
	va_list args;

	fprintf(stderr, "%s:%d: ", path, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

/* The caller frees .text. */
static inline struct input input_read(const char *path)
{
	struct input in = { .path = path };
	FILE *file = fopen(path, "r");
	size_t room = 0;
	ssize_t size;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	size = getdelim(&in.text, &room, '\0', file);
	if (ferror(file))
		err(EXIT_FAILURE, "%s", path);
	fclose(file);
	if (size <= 0)
		input_fail(path, 1, "the file is empty");
	if (!in.text[size - 1])
		input_fail(path, 1,
			   "the file has a NUL byte, as UTF-16 does; save it as UTF-8 text");
	in.rest = in.text + (strncmp(in.text, BYTE_ORDER_MARK, 3) ? 0 : 3);
	return in;
}

/* The next line without its LF, CRLF or CR, or NULL after the last. */
static inline char *input_line(struct input *in)
{
	char *line = in->rest, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	in->rest = end + strspn(end, "\r");
	if (*in->rest == '\n')
		in->rest++;
	else if (*end)
		in->rest = end + 1;
	*end = '\0';
	in->line++;
	return line;
}

/* Whether the one point or comma in @text could set off thousands, as in 1,250 but not 0,250. */
static inline bool may_be_thousands(const char *text)
{
	size_t lead;

	text += strspn(text, "+-");
	lead = strspn(text, DIGITS);
	return lead >= 1 && lead <= 3 && *text != '0' && (text[lead] == '.' || text[lead] == ',') &&
	       strspn(text + lead + 1, DIGITS) == 3 && !text[lead + 4];
}

/* The last point or comma, unless it is one of several alike. */
static inline const char *decimal_mark(const char *text)
{
	const char *last = NULL;

	for (const char *c = text; (c = strpbrk(c, ".,")); c++)
		last = c;
	return last && strchr(text, *last) == last ? last : NULL;
}

/* The bytes at @text that set off a group of three digits, or 0. */
static inline size_t thousands_separator(const char *text)
{
	static const char *const separators[] = { ",", ".", "'", " ", "\u00a0", "\u202f" };

	for (size_t i = 0; i < sizeof(separators) / sizeof(separators[0]); i++) {
		size_t size = strlen(separators[i]);

		if (!strncmp(text, separators[i], size) && strspn(text + size, DIGITS) == 3)
			return size;
	}
	return 0;
}

/*
 * Read 1250.5, 1250,5, 1,250.5, 1.250,5 or 5%. @known is the decimal mark that the file is known to
 * use, or 0. Returns NULL, or what is wrong with @text.
 */
static inline const char *number_read(const char *text, char known, double *number)
{
	const char *mark = decimal_mark(text);
	char plain[64] = "", *to = plain, *end;

	if (mark && *mark != known && may_be_thousands(text))
		return "is ambiguous; drop a thousands separator, or add a 0 after three decimals";
	if (strlen(text) >= sizeof(plain))
		return "is too long for a number";
	for (const char *c = text; *c; c++) {
		if (c > text && (!mark || c < mark))
			c += thousands_separator(c);
		*to++ = c == mark ? '.' : *c;
	}
	*number = strtod(plain, &end);
	if (end == plain || (*end && strcmp(end, "%") != 0) || !isfinite(*number))
		return "is not a number";
	if (*end)
		*number /= 100;
	return NULL;
}

#endif
