/* SPDX-License-Identifier: MIT */
/* The file that these tests write, alone in its folder so that litter shows. */
#ifndef TESTS_EFFECTS_OUT_H
#define TESTS_EFFECTS_OUT_H

#include "harness/jobs.h"

#define OUT "out/file"

static inline void make_out(const char *text)
{
	CHECK(!mkdir("out", 0755));
	if (text)
		test_write(OUT, text);
}

/* With NULL, there must be no file. */
static inline void check_out(const char *text)
{
	CHECK_STR(prog_run("ls", "-A", "out")->out, text ? "file\n" : "");
	if (text)
		CHECK_STR(test_read(OUT, NULL), text);
}

static inline struct stat stat_of(const char *path)
{
	struct stat st;

	CHECK(!lstat(path, &st));
	return st;
}

/* A new file may get the same inode and, within a tick, the same time. It cannot get this one. */
static inline void backdate_out(void)
{
	CHECK(!utimensat(AT_FDCWD, OUT, (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0));
}

static inline bool out_is_untouched(void)
{
	return stat_of(OUT).st_mtime == 1;
}

#endif
