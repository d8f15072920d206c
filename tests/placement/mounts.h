/* SPDX-License-Identifier: MIT */
/* Mounts and loop devices that end with the test's process. */
#ifndef TESTS_PLACEMENT_MOUNTS_H
#define TESTS_PLACEMENT_MOUNTS_H

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

static inline void mount_on(const char *folder, const char *source, const char *type,
			    unsigned long flags, const char *options)
{
	static bool apart;

	if (!apart && (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)))
		SKIP("cannot have mounts of its own: %m");
	apart = true;
	CHECK(!mkdir(folder, 0700) || errno == EEXIST);
	if (mount(source, folder, type, flags, options))
		SKIP("cannot mount %s: %m", source);
}

/* The path of a new loop device on a new file, which *@fd keeps attached. */
static inline char *loop_on(const char *file, int *fd)
{
	struct loop_config config = { .fd = open(file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
				      .info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_PARTSCAN };
	int control = open("/dev/loop-control", O_RDWR | O_CLOEXEC);

	CHECK(!ftruncate((int)config.fd, 16 * MIB));
	/* Another process may take the free one first. */
	for (;;) {
		char *path = xformat("/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));

		*fd = open(path, O_RDWR | O_CLOEXEC);
		if (*fd >= 0 && !ioctl(*fd, LOOP_CONFIGURE, &config))
			return path;
		if (errno != EBUSY)
			SKIP("cannot make a loop device: %m");
		close(*fd);
	}
}

#endif
