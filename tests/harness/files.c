// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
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
	return beside_test("progs", name);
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
