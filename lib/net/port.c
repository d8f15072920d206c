// SPDX-License-Identifier: MIT
/* The listening socket. Anyone can connect, so those who have not yet greeted are rationed. */
#include <errno.h>
#include <unistd.h>

#include "net/conn.h"
#include "net/socket.h"
#include "net/state.h"

#define STRANGERS_MAX 256
#define ACCEPTS_A_ROUND 32
#define PAUSE (5 * MSEC)

/* The kernel closes the sockets of a dead process's io_uring a little after its exit. */
#define BIND_TRIES 40
#define BIND_PAUSE (5 * MSEC)

static struct io_file listener;
static uint64_t paused_until;

static int bind_both(struct address *address)
{
	int udp;

	listener.fd = socket_bind(address, SOCK_STREAM);
	if (listener.fd < 0)
		return listener.fd;
	udp = socket_bind(address, SOCK_DGRAM);
	if (udp < 0)
		close(listener.fd);
	return udp;
}

int port_open(struct address *address)
{
	for (int tries = 1;; tries++) {
		struct address bound = *address;
		int udp = bind_both(&bound);

		if (udp >= 0)
			*address = bound;
		if (udp == -EAFNOSUPPORT && !address_is_v4(address) && address_is_wildcard(address))
			address->ip[10] = address->ip[11] = 0xff;
		else if (udp != -EADDRINUSE || tries == BIND_TRIES)
			return udp;
		else if (address->port)
			nanosleep(&(struct timespec){ .tv_nsec = BIND_PAUSE }, NULL);
	}
}

static bool push_one_out(void)
{
	struct conn *weakest = conns_weakest();

	if (!weakest || weakest->safe_until > now_ns())
		return false;
	conn_close(weakest);
	return true;
}

/* Returns whether to go on. Those that must wait do so in the kernel's backlog. */
static bool accept_one(void)
{
	struct address from;
	int fd;

	fd = conns_strangers() < STRANGERS_MAX || push_one_out() ?
		     socket_accept(listener.fd, &from) :
		     -EBUSY;
	if (fd >= 0)
		conn_accept(fd, &from);
	else if (fd != -EAGAIN)
		paused_until = net_deadline(PAUSE);
	if (fd == -EMFILE || fd == -ENFILE)
		push_one_out();
	return fd >= 0;
}

static void knocked(struct io_file *file, int result)
{
	(void)file, (void)result;
	for (int i = 0; i < ACCEPTS_A_ROUND && accept_one(); i++)
		;
}

void port_flush(void)
{
	if (!listener.in.done && net_due(paused_until, now_ns()))
		netio_receive(&listener, NULL, 0, knocked);
}

void port_detach(void)
{
	close(listener.fd);
}
