// SPDX-License-Identifier: MIT
#include "job/annex.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define ID_DIGITS 16
#define FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

char *annex_path(const char *top, uint64_t id)
{
	return xformat("%s/" JOB_NODES "/%016" PRIx64, top, id);
}

bool annex_is_named(const char *name)
{
	return strlen(name) == ID_DIGITS && !name[strspn(name, "0123456789abcdef")];
}

int annexes_visit(int top, int (*visit)(int dir, const char *name, void *arg), void *arg)
{
	DIR *stream = folder_list(top, JOB_NODES);
	struct dirent *entry;
	int result = 0;

	if (!stream)
		return 0;
	while (!result && (entry = readdir(stream))) {
		char name[sizeof(JOB_NODES "/") + NAME_MAX];
		int dir = annex_is_named(entry->d_name) ?
				  openat(dirfd(stream), entry->d_name, FOLDER) :
				  -1;

		if (dir < 0)
			continue;
		snprintf(name, sizeof(name), JOB_NODES "/%s", entry->d_name);
		result = visit(dir, name, arg);
		close(dir);
	}
	closedir(stream);
	return result;
}

/* The agent of a killed node keeps the exclusion until its last write has landed. */
static enum hold hold_of(int dir)
{
	enum hold hold = folder_hold(dir);

	return hold == UNHELD && flock(dir, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK ? HELD :
											 hold;
}

static int weigh(int dir, const char *name, void *arg)
{
	enum hold *firmest = arg, hold = hold_of(dir);

	(void)name;
	if (hold > *firmest)
		*firmest = hold;
	return hold == HELD;
}

enum hold annexes_hold(int top)
{
	enum hold firmest = UNHELD;

	annexes_visit(top, weigh, &firmest);
	return firmest;
}

static int await(int dir, const char *name, void *path)
{
	(void)name;
	return folder_take(dir, *(const char **)path);
}

int annexes_await(int top, const char *path)
{
	return annexes_visit(top, await, &path);
}

int annex_remove(int top, const char *name)
{
	int dir = openat(top, name, FOLDER), err;

	if (dir < 0)
		return -errno;
	err = hold_of(dir) == UNHELD ? folder_empty(dir) : -EBUSY;
	close(dir);
	if (!err && unlinkat(top, name, AT_REMOVEDIR))
		err = -errno;
	/* This succeeds after the last one. */
	unlinkat(top, JOB_NODES, AT_REMOVEDIR);
	return err;
}
