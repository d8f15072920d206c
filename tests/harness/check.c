// SPDX-License-Identifier: MIT
/* How a test ends, and what it says when a check fails. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

void test_fail(const char *file, int line, const char *fmt, ...)
{
	va_list args;

	fflush(stdout);
	fprintf(stderr, "%s:%d: ", file, line);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	progs_describe();
	_exit(1);
}

void test_skip(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	_exit(TEST_SKIPPED);
}

void test_same(const char *file, int line, const char *what, const char *got, const char *want)
{
	size_t at = 0, from;

	if (!got)
		test_fail(file, line, "%s is NULL", what);
	while (got[at] && got[at] == want[at])
		at++;
	if (got[at] == want[at])
		return;
	from = at > 80 ? at - 80 : 0;
	test_fail(file, line, "%s differs at byte %zu\n--- got:\n%.300s\n--- wanted:\n%.300s", what,
		  at, got + from, want + from);
}

void test_contains(const char *file, int line, const char *what, const char *text, const char *part,
		   bool wanted)
{
	if (!text)
		test_fail(file, line, "%s is NULL", what);
	if (!!strstr(text, part) != wanted)
		test_fail(file, line, "%s %s \"%s\":\n%.2000s", what, wanted ? "lacks" : "has",
			  part, text);
}

unsigned int test_count(const char *text, const char *part)
{
	unsigned int count = 0;

	for (; text && (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

void test_pause(void)
{
	usleep(1000);
}
