/* SPDX-License-Identifier: MIT */
/* Numbered facts that can be checked on sight, and a folder to keep them in. */
#ifndef TESTS_STORE_FACTS_H
#define TESTS_STORE_FACTS_H

#include <fcntl.h>
#include <glob.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"
#include "store/folder.h"

#define FOLDER "job"
#define KEY UINT64_C(0x1badcafe5eed)
#define FACTS_MAX 1000000

static int folder = -1;
static size_t fixed_size; /* of every fact; 0 for mixed sizes */
static unsigned char seen[FACTS_MAX];
static size_t nr_seen;

static inline size_t fact_size(uint64_t n)
{
	return fixed_size ?: sizeof(n) + n * 37 % 150;
}

static inline size_t make_fact(uint64_t n, void *fact)
{
	memset(fact, (int)(n % 251), fact_size(n));
	memcpy(fact, &n, sizeof(n));
	return fact_size(n);
}

static inline void see_fact(const void *fact, size_t size)
{
	static char want[STORE_FACT_MAX];
	uint64_t n = *(const uint64_t *)fact;

	CHECK_EQ((uintptr_t)fact % 8, 0);
	CHECK(n < FACTS_MAX);
	CHECK_EQ(size, make_fact(n, want));
	CHECK(!memcmp(fact, want, size));
	nr_seen += !seen[n];
	seen[n] = 1;
}

static inline void open_folder(void)
{
	mkdir(FOLDER, 0777);
	folder = open(FOLDER, O_RDONLY | O_DIRECTORY);
	CHECK(folder >= 0);
}

/* Standard error goes to the file @path until restore_stderr(). */
static inline int divert_stderr(const char *path)
{
	int saved = dup(STDERR_FILENO);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);

	dup2(fd, STDERR_FILENO);
	close(fd);
	return saved;
}

static inline void restore_stderr(int saved)
{
	dup2(saved, STDERR_FILENO);
	close(saved);
}

/* Load the folder into seen[], expecting @status. Returns what was said. */
static inline const char *load_expecting(int status)
{
	static char *text;
	int saved = divert_stderr("load.err"), got;

	memset(seen, 0, sizeof(seen));
	nr_seen = 0;
	got = store_load(folder, FOLDER, KEY, see_fact);
	restore_stderr(saved);
	CHECK_EQ(got, status);
	free(text);
	return text = test_read("load.err", NULL);
}

static inline const char *load(void)
{
	return load_expecting(0);
}

static inline bool saw_all(uint64_t from, uint64_t to)
{
	return !memchr(seen + from, 0, to - from);
}

static inline glob_t segments(void)
{
	glob_t found = { 0 };

	glob(FOLDER "/*.seg", 0, NULL, &found);
	return found;
}

static inline char *only_segment(void)
{
	glob_t found = segments();

	CHECK_EQ(found.gl_pathc, 1);
	return found.gl_pathv[0];
}

static inline size_t file_size(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : (size_t)st.st_size;
}

/* From now on, this thread and its children get @action for @call. */
static inline void forbid(int call, uint32_t action)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	CHECK_EQ(seccomp_rule_add(filter, action, call, 0), 0);
	if (seccomp_load(filter))
		SKIP("seccomp filters are not allowed here");
	seccomp_release(filter);
}

#endif
