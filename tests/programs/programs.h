/* SPDX-License-Identifier: MIT */
#ifndef TESTS_PROGRAMS_H
#define TESTS_PROGRAMS_H

#include "harness/jobs.h"

#define example(name) built(xformat("examples/%s", name))
#define serial(name) built(xformat("%s/progs/serial-%s", serial_folder(name), name))
#define sample(name) in_source(xformat("tools/examples/%s", name))

/* The benchmark has heat's serial version. */
static inline const char *serial_folder(const char *name)
{
	return strcmp(name, "heat") != 0 ? "tests/programs" : "tools/bench";
}

/* A file that an example must refuse, and how the message goes on after the file's name. */
struct malformed {
	const char *text, *message;
};

/* @text with every @old replaced. There has to be one. */
static inline char *replaced(const char *text, const char *old, const char *new)
{
	char *done = xformat("%s", "");

	CHECK_HAS(text, old);
	for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
		done = xformat("%s%.*s%s", done, (int)(at - text), text, new);
	return xformat("%s%s", done, text);
}

#endif
