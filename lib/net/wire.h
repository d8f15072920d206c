/* SPDX-License-Identifier: MIT */
/* What travels inside TLS, and in datagrams: little-endian, as docs/links.md describes it. */
#ifndef NET_WIRE_H
#define NET_WIRE_H

#include "base/base.h"

#define WIRE_VERSION 1
#define FRAME_ALIGN 8

/* For versions to tell each other apart, FRAME_HELLO, FRAME_REFUSAL and the header never change. */
enum frame_kind {
	FRAME_DATA,
	FRAME_HELLO,	/* a greeting, then the terms */
	FRAME_REFUSAL,	/* the cause, as text */
	FRAME_WELCOME,	/* a greeting: the link is up */
	FRAME_IDENTITY, /* a greeting: the hello named another node, or none */
};

/* The body follows, padded to FRAME_ALIGN. */
struct frame_header {
	uint32_t size, kind;
};

struct greeting {
	uint32_t version;
	uint16_t port, unused;
	uint64_t from, to;
	uint64_t serial; /* rises with each greeting of the sender's */
	uint64_t lost;	 /* the receiver's serial on the last link that the sender gave up, or 0 */
};

enum datagram_kind {
	DATAGRAM_PULSE = 1,
	DATAGRAM_GASP, /* signed in advance, and the same for every node */
};

struct datagram {
	uint32_t version, kind;
	uint64_t from, to; /* to 0 is to any node */
	uint64_t serial;   /* rises with each of the sender's */
	uint8_t signature[16];
};

#endif
