/* SPDX-License-Identifier: MIT */
#ifndef BASE_FD_H
#define BASE_FD_H

#include <fcntl.h>
#include <unistd.h>

/*
 * In a program started with a standard stream closed, printf() must not reach a descriptor of
 * ours. Returns @fd under a higher number if it needs one, or -1 and errno, having closed it.
 */
static inline int above_stdio(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

#endif
