// SPDX-License-Identifier: MIT
#include "harness/wires.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

/* Host 0 is 192.0.2.1, in a range that is set aside for examples. */
#define FIRST_ADDRESS 0xc0000201
#define NETMASK 0xffffff00
#define MTU 1500

struct packet {
	STAILQ_ENTRY(packet) link;
	uint64_t due;
	size_t to, size;
	union {
		struct iphdr header;
		char bytes[MTU];
	};
};

static struct {
	size_t count;
	int namespaces[HOSTS_MAX];
	struct pollfd devices[HOSTS_MAX];
	STAILQ_HEAD(, packet) under_way;
} hosts = { .under_way = STAILQ_HEAD_INITIALIZER(hosts.under_way) };

static void become_root(void)
{
	char *uid_map = xformat("0 %d 1", geteuid()), *gid_map = xformat("0 %d 1", getegid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNET))
		SKIP("no network namespaces: %m");
	/* Some security modules grant the namespace, and no rights in it. */
	if (open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC) < 0)
		SKIP("no rights in a user namespace: %m");
	test_write("/proc/self/setgroups", "deny");
	test_write("/proc/self/uid_map", uid_map);
	test_write("/proc/self/gid_map", gid_map);
}

static void configure(const char *device, unsigned long what, uint32_t address)
{
	struct sockaddr_in value = { .sin_family = AF_INET, .sin_addr = { htonl(address) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct ifreq request = { 0 };

	memcpy(request.ifr_name, device, strlen(device) + 1);
	if (what == SIOCSIFFLAGS)
		request.ifr_flags = IFF_UP;
	else
		memcpy(&request.ifr_addr, &value, sizeof(value));
	CHECK(!ioctl(fd, what, &request));
	close(fd);
}

static void add_host(void)
{
	struct ifreq request = { .ifr_name = "wire", .ifr_flags = IFF_TUN | IFF_NO_PI };
	int fd;

	CHECK(!unshare(CLONE_NEWNET));
	fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || ioctl(fd, TUNSETIFF, &request))
		SKIP("no TUN devices: %m");
	configure("lo", SIOCSIFFLAGS, 0);
	configure("wire", SIOCSIFADDR, FIRST_ADDRESS + hosts.count);
	configure("wire", SIOCSIFNETMASK, NETMASK);
	configure("wire", SIOCSIFFLAGS, 0);
	hosts.namespaces[hosts.count] = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	hosts.devices[hosts.count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

static bool passes(struct wires *wires, size_t from, const struct packet *packet)
{
	if (packet->header.version != IPVERSION || packet->to >= hosts.count ||
	    wires->cut[from][packet->to])
		return false;
	if (random_u64() % 100 >= wires->loss_percent)
		return true;
	wires->lost++;
	return false;
}

static void collect(struct wires *wires, size_t from)
{
	struct packet packet = { 0 }, *copy;
	ssize_t size;

	while ((size = read(hosts.devices[from].fd, packet.bytes, MTU)) > 0) {
		packet.size = (size_t)size;
		packet.to = ntohl(packet.header.daddr) - FIRST_ADDRESS;
		packet.due = now_ns() + wires->delay_ns;
		if (!passes(wires, from, &packet))
			continue;
		copy = xmemdup(&packet, sizeof(packet));
		STAILQ_INSERT_TAIL(&hosts.under_way, copy, link);
	}
}

/* Returns the milliseconds until the next is due, or -1. */
static int deliver(void)
{
	for (struct packet *packet; (packet = STAILQ_FIRST(&hosts.under_way)); free(packet)) {
		uint64_t now = now_ns();

		if (packet->due > now)
			return (int)((packet->due - now) / MSEC) + 1;
		CHECK_GE(write(hosts.devices[packet->to].fd, packet->bytes, packet->size), 0);
		STAILQ_REMOVE_HEAD(&hosts.under_way, link);
	}
	return -1;
}

static _Noreturn void carry(struct wires *wires)
{
	for (;;) {
		poll(hosts.devices, hosts.count, deliver());
		for (size_t i = 0; i < hosts.count; i++)
			if (hosts.devices[i].revents)
				collect(wires, i);
	}
}

struct wires *wires_lay(size_t count)
{
	struct wires *wires = mmap(NULL, sizeof(*wires), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t carrier;

	CHECK(wires != MAP_FAILED && count <= HOSTS_MAX);
	if (unshare(CLONE_NEWNET))
		become_root();
	while (hosts.count < count)
		add_host();
	carrier = fork();
	CHECK_GE(carrier, 0);
	if (!carrier)
		carry(wires);
	return wires;
}

const char *wires_enter(size_t host)
{
	CHECK(host < hosts.count && !setns(hosts.namespaces[host], CLONE_NEWNET));
	return xformat("%s", inet_ntoa((struct in_addr){ htonl(FIRST_ADDRESS + host) }));
}

void wires_cut(struct wires *wires, const char *from, const char *to)
{
	for (; *from; from++)
		for (const char *host = to; *host; host++)
			wires->cut[*from - '0'][*host - '0'] = true;
}

void wires_heal(struct wires *wires)
{
	for (size_t from = 0; from < hosts.count; from++)
		for (size_t to = 0; to < hosts.count; to++)
			wires->cut[from][to] = false;
}
