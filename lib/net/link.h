/* SPDX-License-Identifier: MIT */
/*
 * A link has one connection at a time, and holds its frames back until both ends have agreed on
 * which. So dialling again, or yielding to the peer's dial, loses and repeats nothing.
 */
#ifndef NET_LINK_H
#define NET_LINK_H

#include "net/conn.h"

struct link {
	struct endpoint peer;
	struct address alias; /* where it was dialled as node 0, if has_alias */
	bool has_alias;
	struct conn *conn;
	struct conn *heir; /* the peer's dial, unanswered until @conn is up or has ended */
	struct netbuf held;

	bool greeted;	       /* @conn has carried a hello that names the peer */
	bool up;	       /* and a welcome */
	bool forsaken;	       /* the peer has given it up */
	uint64_t first_serial; /* none of our greetings for it has a lower one */
	uint64_t peer_serial;  /* of the greeting that brought it up */

	unsigned int dials;
	int dial_error; /* why the last one got no socket */
	uint64_t dial_at, deadline;
};

/* link.c */

struct link *links_find(uint64_t node);
struct link *links_add(const struct endpoint *peer);

/* A link that was dialled as node 0 has found @node. Returns false if it went into another. */
bool links_name(struct link *link, uint64_t node);
void links_bring_up(struct link *link, uint64_t peer_serial);

/* Give up @link's connection, and dial again after a pause. Returns false if it is no use. */
bool links_redial(struct link *link);

/* Free @link, and raise its event. */
void links_break(struct link *link, enum link_end how, const char *fmt, ...) PRINTF(3, 4);

/* The next greeting for @node. */
struct greeting links_greeting(uint64_t node);
void links_expire(uint64_t now);
void links_flush(void);

/* greet.c */

/* Make @conn, which has said hello, the connection of @link. */
void greet_welcome(struct link *link, struct conn *conn);

/* What a connection calls: when its dial is secured, for a frame, and at its end. */
void greet_hello(struct conn *conn);
void greet_frame(struct conn *conn, uint32_t kind, const void *body, size_t size);

/* @fault is an errno, EPIPE for the end of the stream, or a tls_fault. */
void greet_ended(struct conn *conn, int fault);

#endif
