// SPDX-License-Identifier: MIT
/* The requests and the events. */
#include <arpa/inet.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "device.h"

int device_open(void)
{
	int device = open(FILCH_DEVICE, O_RDWR | O_CLOEXEC);

	if (device < 0)
		FAIL("cannot open %s: %m", FILCH_DEVICE);
	return device;
}

int ask(int device, unsigned long command, void *request)
{
	int result = ioctl(device, command, request);

	return result < 0 ? -errno : result;
}

int watch_pidfd(int device, int pidfd, uint64_t cookie, uint32_t flags)
{
	struct filch_watch request = {
		.abi = FILCH_ABI, .flags = flags, .cookie = cookie, .pidfd = pidfd
	};

	return ask(device, FILCH_IOC_WATCH, &request);
}

int watch(int device, pid_t pid, uint64_t cookie, uint32_t flags)
{
	int pidfd = pidfd_of(pid), result = watch_pidfd(device, pidfd, cookie, flags);

	close(pidfd);
	return result;
}

int lease(int device, unsigned long command, uint64_t node, uint64_t counter, uint64_t length)
{
	struct filch_lease request = { .abi = FILCH_ABI,
				       .node = node,
				       .epoch = { counter, BROKER },
				       .deadline_ns = length ? now_ns() + length : 0 };

	return ask(device, command, &request);
}

int gasp(int device, int socket, const char *text, const struct filch_peer *peers, size_t count)
{
	struct filch_gasp request = { .abi = FILCH_ABI,
				      .peers = (uintptr_t)peers,
				      .data = (uintptr_t)text,
				      .nr_peers = count,
				      .size = strlen(text),
				      .socket = socket };

	return ask(device, FILCH_IOC_GASP, &request);
}

struct filch_peer peer_at(const char *address, uint16_t port)
{
	struct filch_peer peer = { .family = strchr(address, ':') ? AF_INET6 : AF_INET,
				   .port = htons(port) };

	CHECK_EQ(inet_pton(peer.family, address, peer.address), 1);
	return peer;
}

int udp_socket(uint16_t port)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	CHECK(bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	return fd;
}

bool readable(int fd, uint64_t within)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	int ready = poll(&wanted, 1, (int)(within / MSEC));

	CHECK(ready >= 0);
	return wanted.revents & POLLIN;
}

struct filch_event next_event(int device, uint32_t type)
{
	struct filch_event event;

	CHECK(readable(device, 30 * SEC));
	CHECK_EQ(read(device, &event, sizeof(event)), sizeof(event));
	CHECK_EQ(event.type, type);
	return event;
}

void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		FAIL("cannot write '%s' to %s: %m", text, path);
	close(fd);
}

void set_parameter(const char *name, const char *value)
{
	put(xformat("/sys/module/filch/parameters/%s", name), value);
}
