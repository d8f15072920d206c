/* SPDX-License-Identifier: MIT */
/* Where a node can be reached. These travel between nodes as they are. */
#ifndef BASE_ADDRESS_H
#define BASE_ADDRESS_H

#include <netinet/in.h>

#include "base/base.h"

struct address {
	uint8_t ip[16]; /* IPv4 is mapped into IPv6 */
	uint16_t port;
	uint16_t unused[3];
};

struct endpoint {
	uint64_t node; /* 0 for whichever node is at the address */
	struct address address;
};

bool address_equal(const struct address *a, const struct address *b);

/* Whether it is a loopback or wildcard address, and so means nothing on another machine. */
bool address_is_local(const struct address *address);

/* Such as "10.0.0.1:7000" or "[::1]:7000". Valid until this thread has made four more calls. */
const char *address_text(const struct address *address);

/*
 * Resolve "HOST", "HOST:PORT", "[IPV6]:PORT" or a bare IPv6 address to *@count addresses, to be
 * freed. Without a port they get @port. Returns NULL, or why @text is of no use.
 */
const char *address_resolve(const char *text, uint16_t port, struct address **found, size_t *count);

bool address_is_v4(const struct address *address);
bool address_is_wildcard(const struct address *address);

/* An address as the socket calls take it. */
union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Returns the size of what it put in @raw. */
socklen_t address_to_socket(const struct address *address, union socket_address *raw);
struct address address_from_socket(const struct sockaddr *raw);

#endif
