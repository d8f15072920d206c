// SPDX-License-Identifier: MIT
#include "net/socket.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/fd.h"

#define FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define BACKLOG 4096

/* For a pulse from every node while the driver is busy. The kernel may grant less. */
#define DATAGRAM_BUFFER (4 * MIB)

#define KEEPALIVE_MAX_SECONDS 32767

static void set(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

/* Raise the soft limit only once @fd is in its upper half, and so leave the program its share. */
static void make_room(rlim_t fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || fd < limit.rlim_cur / 2 ||
	    limit.rlim_cur == limit.rlim_max)
		return;
	limit.rlim_cur = MIN(2 * limit.rlim_cur, limit.rlim_max);
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* Given what a call that makes a descriptor returned. */
static int settle(int fd)
{
	int err;

	fd = fd_set_aside(fd);
	err = errno;
	if (fd >= 0 || err == EMFILE)
		make_room(fd < 0 ? RLIM_INFINITY : (rlim_t)fd);
	return fd < 0 ? -err : fd;
}

static int open_for(const struct address *address, int type)
{
	return settle(socket(address_is_v4(address) ? AF_INET : AF_INET6, type | FLAGS, 0));
}

static int bind_to(int fd, const struct address *address)
{
	union socket_address raw;
	socklen_t size = address_to_socket(address, &raw);

	return bind(fd, &raw.any, size);
}

int socket_bind(struct address *address, int type)
{
	int fd = open_for(address, type), err;
	union socket_address raw = { 0 };
	socklen_t size = sizeof(raw);

	if (fd < 0)
		return fd;
	if (!address_is_v4(address))
		set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (type == SOCK_STREAM)
		set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	else
		set(fd, SOL_SOCKET, SO_RCVBUF, DATAGRAM_BUFFER);
	if (bind_to(fd, address) || (type == SOCK_STREAM && listen(fd, BACKLOG)) ||
	    getsockname(fd, &raw.any, &size)) {
		err = errno;
		close(fd);
		return -err;
	}
	address->port = address_from_socket(&raw.any).port;
	return fd;
}

int socket_accept(int listener, struct address *from)
{
	union socket_address raw = { 0 };
	socklen_t size = sizeof(raw);
	int fd = settle(accept4(listener, &raw.any, &size, FLAGS));

	if (fd >= 0) {
		*from = address_from_socket(&raw.any);
		set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	}
	return fd;
}

/* The peer takes the source of the connection for our address, so it must be one we listen on. */
static void choose_source(int fd, const struct address *own, const struct address *to)
{
	struct address source = *own;

	if (address_is_wildcard(own) || address_is_v4(own) != address_is_v4(to) ||
	    (address_is_local(own) && !address_is_local(to)))
		return;
	source.port = 0;
	set(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
	bind_to(fd, &source);
}

int socket_dial(const struct address *own, const struct address *to, int *error)
{
	int fd = open_for(to, SOCK_STREAM);
	union socket_address raw;
	socklen_t size = address_to_socket(to, &raw);

	if (fd < 0)
		return fd;
	set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	choose_source(fd, own, to);
	*error = connect(fd, &raw.any, size) && errno != EINPROGRESS ? errno : 0;
	return fd;
}

int socket_error(int fd)
{
	socklen_t size = sizeof(int);
	int error = 0;

	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) ? errno : error;
}

void socket_set_patience(int fd, uint64_t ns)
{
	/* Several probes fit into the patience, so that one lost packet breaks no idle link. */
	int probe_seconds = (int)MAX(1, MIN(ns / SEC / 5, KEEPALIVE_MAX_SECONDS));

	set(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)MAX(1, MIN(ns / MSEC, INT_MAX)));
	set(fd, IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds);
	set(fd, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
	set(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}
