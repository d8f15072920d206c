// SPDX-License-Identifier: MIT
/*
 * After a fork, processes share the offsets of their open files. A worker opens each file
 * again, at the same offset. A file that is being written stays shared until a task seeks in
 * it: tasks that only add to a log must not write over each other.
 */
#undef _FILE_OFFSET_BITS

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/next.h"
#include "node/node.h"
#include "sched/sched.h"

struct shared_file {
	int fd;
	dev_t device;
	ino_t inode;
};

static struct shared_file *shared;
static size_t nr_shared;

static void reopen(int fd)
{
	char *path = xformat("/proc/self/fd/%d", fd);
	int flags = fcntl(fd, F_GETFL) & ~(O_NOFOLLOW | (O_TMPFILE & ~O_DIRECTORY) | O_DIRECTORY);
	int own;

	inputs_pause();
	own = open(path, flags | O_CLOEXEC);
	inputs_resume();
	if (own < 0 || NEXT(lseek)(own, NEXT(lseek)(fd, 0, SEEK_CUR), SEEK_SET) < 0 ||
	    dup3(own, fd, fcntl(fd, F_GETFD) ? O_CLOEXEC : 0) < 0)
		fatal("cannot give a worker its own offset in the file that main has open as "
		      "descriptor %d: %m; close it before filch_run",
		      fd);
	close(own);
	free(path);
}

static void unshare_one(int fd)
{
	int flags = fcntl(fd, F_GETFL);
	struct stat st;

	if ((flags & O_PATH) || fstat(fd, &st) ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode) || S_ISBLK(st.st_mode)))
		return;
	if ((flags & O_ACCMODE) == O_RDONLY) {
		reopen(fd);
		return;
	}
	shared = xrealloc(shared, (nr_shared + 1) * sizeof(*shared));
	shared[nr_shared++] = (struct shared_file){ fd, st.st_dev, st.st_ino };
}

void offsets_unshare(void)
{
	DIR *fds = opendir("/proc/self/fd");

	if (!fds)
		fatal("cannot list the open files in /proc/self/fd: %m");
	for (const struct dirent *entry; (entry = readdir(fds));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != dirfd(fds) && fd != fileno(stdout))
			unshare_one(fd);
	}
	closedir(fds);
}

static void before_seek(int fd, off_t offset, int whence)
{
	struct stat st;

	/* Asking where it is does not count. */
	for (size_t i = 0; i < nr_shared && (offset || whence != SEEK_CUR); i++) {
		struct shared_file file = shared[i];

		if (file.fd != fd)
			continue;
		shared[i] = shared[--nr_shared];
		if (!fstat(fd, &st) && st.st_dev == file.device && st.st_ino == file.inode)
			reopen(fd);
	}
}

static void before_stream_seek(FILE *stream, off_t offset, int whence)
{
	if (nr_shared)
		before_seek(fileno(stream), offset, whence);
}

#define SEEK(name, result, handle_type, offset_type, hook)                     \
	EXPORT result name(handle_type handle, offset_type offset, int whence) \
	{                                                                      \
		hook(handle, offset, whence);                                  \
		return NEXT(name)(handle, offset, whence);                     \
	}

#define SET_POSITION(name, type)                            \
	EXPORT int name(FILE *stream, const type *position) \
	{                                                   \
		before_stream_seek(stream, 0, SEEK_SET);    \
		return NEXT(name)(stream, position);        \
	}

SEEK(lseek, off_t, int, off_t, before_seek)
SEEK(lseek64, off64_t, int, off64_t, before_seek)
SEEK(fseek, int, FILE *, long, before_stream_seek)
SEEK(fseeko, int, FILE *, off_t, before_stream_seek)
SEEK(fseeko64, int, FILE *, off64_t, before_stream_seek)
SET_POSITION(fsetpos, fpos_t)
SET_POSITION(fsetpos64, fpos64_t)

EXPORT void rewind(FILE *stream)
{
	before_stream_seek(stream, 0, SEEK_SET);
	NEXT(rewind)(stream);
}
