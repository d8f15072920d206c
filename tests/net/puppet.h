/* SPDX-License-Identifier: MIT */
/* A peer that the test plays by hand, from the process of node 1, which it serves meanwhile. */
#ifndef TESTS_NET_PUPPET_H
#define TESTS_NET_PUPPET_H

#include <sys/socket.h>

#include "net/conn.h"
#include "net/socket.h"
#include "rig.h"

struct puppet {
	int fd;
	bool ended;
	struct tls tls;
	struct netbuf got;
};

static inline int connect_to(const struct address *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	union socket_address raw;
	socklen_t size = address_to_socket(address, &raw);

	CHECK(!connect(fd, &raw.any, size));
	return fd;
}

static inline int listen_as(struct endpoint *endpoint, uint64_t node)
{
	int fd;

	*endpoint = (struct endpoint){ node, address_of("127.0.0.1") };
	fd = socket_bind(&endpoint->address, SOCK_STREAM);
	CHECK_GE(fd, 0);
	return fd;
}

static inline int take_call(int listener)
{
	int fd = -1;

	SERVE_UNTIL((fd = accept(listener, NULL, NULL)) >= 0);
	return fd;
}

/* Reads, and discards, what has come. */
static inline bool has_ended(int fd)
{
	char bytes[4096];
	ssize_t size = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	return !size || (size < 0 && errno != EAGAIN);
}

static inline void puppet_push(struct puppet *puppet)
{
	struct netbuf *out = &puppet->tls.out;

	if (out->tail)
		CHECK_EQ(send(puppet->fd, out->data, out->tail, MSG_NOSIGNAL), out->tail);
	netbuf_clear(out);
}

static inline struct puppet *puppet_poll(struct puppet *puppet)
{
	char bytes[TLS_RECORD];
	ssize_t size = recv(puppet->fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	puppet->ended |= !size || (size < 0 && errno != EAGAIN);
	if (size > 0)
		netbuf_append(&puppet->tls.in, bytes, (size_t)size);
	if (!puppet->tls.secured)
		CHECK_EQ(tls_shake(&puppet->tls), 0);
	while (puppet->tls.secured && (size = tls_read(&puppet->tls, bytes, sizeof(bytes))) > 0)
		netbuf_append(&puppet->got, bytes, (size_t)size);
	puppet_push(puppet);
	return puppet;
}

static inline struct puppet *puppet_on(int fd, bool dials)
{
	struct puppet *puppet = xalloc(sizeof(*puppet));

	puppet->fd = fd;
	puppet->tls.dials = dials;
	SERVE_UNTIL(puppet_poll(puppet)->tls.secured);
	return puppet;
}

static inline void puppet_write(struct puppet *puppet, const void *data, size_t size)
{
	CHECK(tls_write(&puppet->tls, data, size));
	puppet_push(puppet);
}

static inline void puppet_say(struct puppet *puppet, const char *text)
{
	struct netbuf frame = { 0 };

	frame_append(&frame, FRAME_DATA, text, strlen(text) + 1, NULL, 0);
	puppet_write(puppet, frame.data, frame.tail);
}

static inline void puppet_greet(struct puppet *puppet, enum frame_kind kind,
				struct greeting greeting)
{
	struct netbuf frame = { 0 };

	greeting.version = greeting.version ?: WIRE_VERSION;
	greeting.to = me->self.node;
	frame_append(&frame, kind, &greeting, sizeof(greeting), setup.terms,
		     kind == FRAME_HELLO ? setup.terms_size : 0);
	puppet_write(puppet, frame.data, frame.tail);
}

/* Dial the test's node, and say hello. */
static inline struct puppet *puppet_dial(struct greeting hello)
{
	struct puppet *puppet = puppet_on(connect_to(&me->self.address), true);

	puppet_greet(puppet, FRAME_HELLO, hello);
	return puppet;
}

/* The body of the next frame, which must be of @kind, and small. */
static inline void *puppet_expect(struct puppet *puppet, enum frame_kind kind)
{
	struct frame_header header;
	char *body;

	SERVE_UNTIL(netbuf_length(&puppet_poll(puppet)->got));
	memcpy(&header, puppet->got.data + puppet->got.head, sizeof(header));
	CHECK_EQ(header.kind, kind);
	body = memcpy(xalloc(header.size + 1), puppet->got.data + puppet->got.head + sizeof(header),
		      header.size);
	netbuf_consume(&puppet->got, sizeof(header) + ALIGN_UP(header.size, FRAME_ALIGN));
	return body;
}

static inline void puppet_expect_end(struct puppet *puppet)
{
	SERVE_UNTIL(puppet_poll(puppet)->ended);
	CHECK_EQ(netbuf_length(&puppet->got), 0);
}

#endif
