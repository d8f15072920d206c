/* SPDX-License-Identifier: MIT */
/* Sockets: nonblocking, closed on exec, and never 0 to 2. Calls return one, or -errno. */
#ifndef NET_SOCKET_H
#define NET_SOCKET_H

#include "base/address.h"

/* A listening SOCK_STREAM, or a SOCK_DGRAM. Fills in @address's port if it is 0. */
int socket_bind(struct address *address, int type);
int socket_accept(int listener, struct address *from);

/* Start connecting. An *@error that is known at once leaves the socket closed, but valid. */
int socket_dial(const struct address *own, const struct address *to, int *error);

/* The error that the kernel holds for @fd, or 0. */
int socket_error(int fd);
void socket_set_patience(int fd, uint64_t ns);

#endif
