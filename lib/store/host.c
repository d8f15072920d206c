// SPDX-License-Identifier: MIT
#include "store/host.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/id.h"

static uint64_t hash_file(const char *path, uint64_t otherwise)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[64];
	ssize_t size;

	if (fd < 0)
		return otherwise;
	size = read(fd, text, sizeof(text));
	close(fd);
	return size > 0 ? checksum(text, (size_t)size, 0) : otherwise;
}

struct host host_self(void)
{
	struct host host = { .boot = hash_file("/proc/sys/kernel/random/boot_id", 0) };
	struct utsname names;

	/* Nodes that boot one image share its machine-id, so the name counts too. */
	uname(&names);
	host.machine =
		checksum(names.nodename, strlen(names.nodename), hash_file("/etc/machine-id", 0));
	/* One that cannot tell its boots apart must never pass for a host that has rebooted. */
	if (!host.boot)
		host.machine = ~host.machine;
	return host;
}
