// SPDX-License-Identifier: MIT
#include "node/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"

static int device = -1;

static void let_go(void)
{
	if (device >= 0)
		close(device);
	device = -1;
}

static void give_up(void)
{
	say("cannot use " FILCH_DEVICE ": %m; going on without the kernel module");
	let_go();
}

void kernel_open(void)
{
	struct filch_info info = { .abi = FILCH_ABI };

	device = fd_set_aside(open(FILCH_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC));
	if (device < 0 ? errno == EDQUOT : ioctl(device, FILCH_IOC_INFO, &info) < 0)
		give_up();
}

int kernel_fd(void)
{
	return device;
}

/* If this fails, the driver's pidfd still tells of the death. */
void kernel_enlist(uint32_t who)
{
	struct filch_watch watch = { .abi = FILCH_ABI, .flags = FILCH_WATCH_WORKER, .cookie = who };

	if (device < 0)
		return;
	watch.pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);
	ioctl(device, FILCH_IOC_WATCH, &watch);
	close(watch.pidfd);
	let_go();
}

bool kernel_event(struct filch_event *event)
{
	return device >= 0 && read(device, event, sizeof(*event)) == sizeof(*event);
}

/* Returns 0 or an errno, which is ESTALE if the lease of @node is not in force. */
static int ask(unsigned long request, uint64_t node, struct filch_epoch epoch, uint64_t ns)
{
	struct filch_lease lease = { .abi = FILCH_ABI, .node = node, .epoch = epoch };

	lease.deadline_ns = ns ? now_ns() + MIN(ns, FILCH_LEASE_MAX_NS) : 0;
	return device >= 0 && ioctl(device, request, &lease) ? errno : 0;
}

/* With no lease, each renewal would look like an expiry, and a fence would never be lifted. */
void kernel_join(uint64_t node, struct filch_epoch epoch, uint64_t ns)
{
	if (ask(FILCH_IOC_JOIN, node, epoch, ns))
		give_up();
}

bool kernel_renew(uint64_t node, struct filch_epoch epoch, uint64_t ns)
{
	return ask(FILCH_IOC_RENEW, node, epoch, ns) != ESTALE;
}

void kernel_fence(uint64_t node, struct filch_epoch epoch)
{
	ask(FILCH_IOC_FENCE, node, epoch, 0);
}

/* It fails unless the administrator has enabled it, and then the peers wait for the lease. */
void kernel_gasp(const void *datagram, size_t size, int socket, const struct endpoint *peers,
		 size_t count)
{
	struct filch_gasp gasp = {
		.abi = FILCH_ABI, .data = (uintptr_t)datagram, .size = size, .socket = socket
	};
	struct filch_peer *list;

	if (device < 0)
		return;
	list = xalloc((count + 1) * sizeof(*list));
	for (size_t i = 0; i < count && gasp.nr_peers < FILCH_GASP_MAX_PEERS; i++) {
		const struct address *address = &peers[i].address;
		size_t length =
			address_is_v4(address) ? sizeof(struct in_addr) : sizeof(address->ip);
		struct filch_peer *peer = &list[gasp.nr_peers];

		if (address->port < FILCH_GASP_MIN_PORT)
			continue;
		peer->family = address_is_v4(address) ? AF_INET : AF_INET6;
		peer->port = htons(address->port);
		memcpy(peer->address, address->ip + sizeof(address->ip) - length, length);
		gasp.nr_peers++;
	}
	gasp.peers = (uintptr_t)list;
	ioctl(device, FILCH_IOC_GASP, &gasp);
	free(list);
}
