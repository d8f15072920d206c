/* SPDX-License-Identifier: MIT */
#ifndef BASE_FD_H
#define BASE_FD_H

#include <fcntl.h>
#include <unistd.h>

/* Above the numbers that programs pick for themselves, and below the usual limit of 1024. */
#define OWN_FD_MIN 900

/*
 * Move a descriptor that outlasts a call out of the program's way: main may close the low ones, or
 * start without a standard stream, and then open files of its own under their numbers. Returns the
 * new number, or -1 and errno, having closed @fd.
 */
static inline int fd_set_aside(int fd)
{
	int moved;

	if (fd < 0 || fd >= OWN_FD_MIN)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, OWN_FD_MIN);
	if (moved < 0 && fd > STDERR_FILENO)
		return fd;
	if (moved < 0)
		moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

#endif
