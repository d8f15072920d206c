// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

/* Test programs are in $B/tests/DIR. */
static char *beside_test(const char *folder, const char *path)
{
	char *self = realpath("/proc/self/exe", NULL);

	CHECK(self);
	return xformat("%s/%s", realpath(xformat("%s/%s", dirname(self), folder), NULL), path);
}

char *built(const char *path)
{
	return beside_test("../..", path);
}

char *test_prog(const char *name)
{
	char *own = beside_test(".", xformat("progs/%s", name));

	return test_exists(own) ? own : built(xformat("tests/harness/progs/%s", name));
}

char *in_source(const char *path)
{
	return xformat("%s/%s", SOURCE_DIR, path);
}

char *test_read(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, room = 512;
	char *data;

	if (fd < 0)
		return NULL;
	data = xalloc(room + 1);
	for (ssize_t got; (got = read(fd, data + used, room - used)) > 0;) {
		used += got;
		if (used == room) {
			room *= 2;
			data = xrealloc(data, room + 1);
		}
	}
	close(fd);
	data[used] = 0;
	if (size)
		*size = used;
	return data;
}

void test_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	CHECK(fd >= 0);
	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

bool test_exists(const char *path)
{
	return !access(path, F_OK);
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	(void)st, (void)type, (void)walk;
	remove(path);
	return 0;
}

void test_remove(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void clear_options(void)
{
	for (size_t i = 0; environ[i];) {
		if (strncmp(environ[i], "FILCH_", strlen("FILCH_")) != 0)
			i++;
		else
			unsetenv(xformat("%.*s", (int)strcspn(environ[i], "="), environ[i]));
	}
}

/* The harness's own files stay above here/, out of the test's way. */
void scratch_enter(const char *scratch)
{
	CHECK(chdir(scratch) == 0 && mkdir("here", 0755) == 0 && chdir("here") == 0);
	clear_options();
	setenv("TEST_SCRATCH", scratch, 1);
	setenv("XDG_STATE_HOME", xformat("%s/state", scratch), 1);
}
