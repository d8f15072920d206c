// SPDX-License-Identifier: MIT
#include "node/lease_agent.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* For this many leases a driver that shows no life is taken to be merely slow. */
#define LEASES_ON_TRUST 12

#define PERIOD_MIN MSEC

static int sockets[2] = { -1, -1 }; /* for IPv6 and IPv4 */

static bool is_stopped(const struct lease_board *board)
{
	char stat[128];
	ssize_t size = pread(board->driver_stat, stat, sizeof(stat) - 2, 0);
	const char *name_end = size > 0 ? memrchr(stat, ')', (size_t)size) : NULL;

	return name_end && (name_end[2] == 'T' || name_end[2] == 't');
}

static bool may_vouch(const struct lease_board *board, uint64_t lease_ns)
{
	static uint64_t last_seen;
	uint64_t stepped = board->stepped;
	bool moved = stepped != last_seen;

	last_seen = stepped;
	/* A driver under strace is often stopped, and yet moves. */
	return moved || (now_ns() < stepped + LEASES_ON_TRUST * lease_ns && !is_stopped(board));
}

static void send_to(const struct address *address, const struct datagram *datagram)
{
	int *fd = &sockets[address_is_v4(address)];
	union socket_address raw;
	socklen_t size = address_to_socket(address, &raw);

	/* Datagrams that wait for dead machines to answer ARP can fill a socket: take a new one. */
	for (int tries = 0; tries < 2; tries++) {
		if (*fd < 0)
			*fd = socket(raw.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK, 0);
		if (sendto(*fd, datagram, sizeof(*datagram), 0, &raw.any, size) >= 0 ||
		    errno != EAGAIN)
			return;
		close(*fd);
		*fd = -1;
	}
}

/* Whether what was read from the aim of @version is whole: the driver has not moved on. */
static bool still(const struct lease_board *board, uint64_t version)
{
	atomic_thread_fence(memory_order_acquire);
	return board->version == version;
}

/* Returns the time until the next round, or 0 if there is none to come. */
static uint64_t send_round(struct lease_board *board)
{
	uint64_t version = board->version;
	const struct lease_aim *aim = &board->aims[version % 2];
	uint64_t lease_ns = aim->lease_ns;
	size_t count = aim->count;
	bool vouch = may_vouch(board, lease_ns);

	if (vouch && count)
		kernel_renew(aim->node, board->epoch, lease_ns);
	for (size_t i = 0; vouch && i < count; i++) {
		struct endpoint target = aim->targets[i];
		struct datagram pulse = { .kind = DATAGRAM_PULSE,
					  .from = aim->node,
					  .to = target.node,
					  .serial = ++board->serial };

		if (!still(board, version))
			break;
		pulse_sign(&pulse, &board->key);
		send_to(&target.address, &pulse);
	}
	return count ? MAX(lease_ns / PULSES_A_LEASE, PERIOD_MIN) : 0;
}

/* Returns false once the driver is gone. */
static bool rest(int socket, uint64_t ns)
{
	struct timespec limit = { (time_t)(ns / SEC), (long)(ns % SEC) };
	struct pollfd fd = { .fd = socket, .events = POLLIN | POLLRDHUP };
	char news[256];

	if (ppoll(&fd, 1, ns ? &limit : NULL, NULL) <= 0)
		return true;
	return fd.revents == POLLIN && recv(socket, news, sizeof(news), 0);
}

void lease_prepare(const void *board)
{
	const uintptr_t needed[] = {
		(uintptr_t)__builtin_frame_address(0),
		(uintptr_t)&errno,
		(uintptr_t)sockets,
		(uintptr_t)lease_serve,
		(uintptr_t)ppoll,
		(uintptr_t)board,
	};

	/* Even a stop from the terminal: the driver may have a handler for it. */
	for (int sig = 1; sig < NSIG; sig++)
		signal(sig, SIG_IGN);
	/* An agent that replaces another is late already. */
	send_round((void *)board);
	lease_shed_memory(needed, ARRAY_SIZE(needed));
}

void lease_serve(const void *board, int socket)
{
	while (rest(socket, send_round((void *)board)))
		;
}
