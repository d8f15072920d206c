/* SPDX-License-Identifier: MIT */
/*
 * What the files of net/ share. From the top down:
 *
 *	net.c     the loop                     port.c   listening, and admitting strangers
 *	link.c    a link for each peer         pulse.c  datagrams
 *	greet.c   which connection it uses     conn.c   frames over one connection
 *	tls.c  key.c  io*.c  socket.c  buffer.c
 */
#ifndef NET_STATE_H
#define NET_STATE_H

#include "net/net.h"

/* From accepting a connection to its greeting. */
#define GREETING_LIMIT (5 * SEC)

struct net_state {
	struct net_setup setup;
	bool open;
	uint64_t patience;
	uint64_t serial; /* of our last greeting */
	uint64_t alarm;	 /* no deadline is earlier; only the thread that waits touches it */
};

extern struct net_state net;

/* Whether @when has come. If not, net_step() will look at the deadlines again by then. */
static inline bool net_due(uint64_t when, uint64_t now)
{
	if (when > now && when < net.alarm)
		net.alarm = when;
	return when <= now;
}

static inline uint64_t net_deadline(uint64_t from_now)
{
	uint64_t now = now_ns();

	net_due(now + from_now, now);
	return now + from_now;
}

/* port.c. Returns the UDP socket on the same port, or -errno. */
int port_open(struct address *address);
void port_flush(void);
void port_detach(void);

#endif
