/* SPDX-License-Identifier: MIT */
/* Building the sources in parts/ again and again, and seeing which tasks each start runs. */
#ifndef TESTS_REBUILD_REBUILD_H
#define TESTS_REBUILD_REBUILD_H

#include "job/steps.h"

/* Compile with @command, in which $PARTS is the folder of the sources. */
static inline void compile(const char *command)
{
	setenv("PARTS", in_source("tests/rebuild/parts"), 1);
	/* The library may have been built with ASan, and these programs without. */
	setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
	SHELL(xformat(
		"%s -Wall -Wextra -Wshadow -Werror -I'%s' -I'%s' -L'%s' -Wl,-rpath,'%s' -lfilch",
		command, in_source("lib/include"), in_source("tests"), built("lib"), built("lib")));
}

#define build(...) compile(xformat("%s -o program", xformat(__VA_ARGS__)))

static inline struct prog *start(const char *options)
{
	test_remove(MARKS);
	return script(xformat("exec \"$FILCH\" run -w 1 --job " JOB " %s -- ./program", options));
}

/* The names of the marks since the last start, in the order of their first appearance. */
static inline char *ran(void)
{
	char *text = test_read(MARKS, NULL), *names = xformat(" ");

	for (char *name; text && (name = strchr(text, '<'));) {
		text = name + 1;
		name = xformat(" %s ", strsep(&text, ">"));
		if (!strstr(names, name))
			names = xformat("%s%s", names, name + 1);
	}
	return xformat("%.*s", names[1] ? (int)strlen(names) - 2 : 0, names + 1);
}

/* The program ends well, having run just the tasks @names. Gives the program. */
#define CHECK_RUNS(options, names)                                  \
	({                                                          \
		struct prog *prog_ = CHECK_EXIT(start(options), 0); \
		CHECK_STR(ran(), names);                            \
		prog_;                                              \
	})

#endif
