// SPDX-License-Identifier: MIT
#include "net/conn.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "net/link.h"
#include "net/socket.h"
#include "net/state.h"

#define RECEIVE_IDLE (2 * KIB)
#define RECEIVE_STREAMING (256 * KIB)

/* A body of this size is sealed from where it is, at the price of a record or two more. */
#define IN_PLACE_MIN (2 * TLS_RECORD)

#define LINGER (5 * SEC)

/* A peer's first bytes follow its connection closely. The next take a round trip. */
#define SAFE_UNHEARD (20 * MSEC)
#define SAFE_VOUCHED SEC

static const char padding[FRAME_ALIGN];

static TAILQ_HEAD(conn_list, conn) strangers = TAILQ_HEAD_INITIALIZER(strangers),
				   others = TAILQ_HEAD_INITIALIZER(others);
static STAILQ_HEAD(, conn) dirty = STAILQ_HEAD_INITIALIZER(dirty);
static size_t stranger_count, total_backlog;

/* Have the next flush see to it. */
static void touch(struct conn *conn)
{
	if (!conn->dirty)
		STAILQ_INSERT_TAIL(&dirty, conn, next_dirty);
	conn->dirty = true;
}

static void recount(struct conn *conn)
{
	total_backlog -= conn->backlog;
	conn->backlog = netbuf_length(&conn->queued) + netbuf_length(&conn->tls.out) +
			netbuf_length(&conn->sending);
	total_backlog += conn->backlog;
}

void conn_claim(struct conn *conn, struct link *link)
{
	conn->link = link;
	conn->deadline = 0;
	if (!conn->stranger)
		return;
	conn->stranger = false;
	stranger_count--;
	TAILQ_REMOVE(&strangers, conn, peers);
	TAILQ_INSERT_TAIL(&others, conn, peers);
}

void conn_close(struct conn *conn)
{
	if (!conn || conn->state != CONN_OPEN)
		return;
	conn_claim(conn, NULL);
	conn->state = CONN_LEAVING;
	touch(conn);
}

void conn_cut(struct conn *conn)
{
	shutdown(conn->file.fd, SHUT_RDWR);
}

static void bury(struct conn *conn)
{
	conn->state = CONN_DEAD;
	conn->deadline = 0;
	conn_cut(conn);
	touch(conn);
}

/* Receiving */

static void fail(struct conn *conn, int fault)
{
	greet_ended(conn, fault);
	conn_close(conn);
}

static size_t frame_span(size_t size)
{
	return sizeof(struct frame_header) + ALIGN_UP(size, FRAME_ALIGN);
}

/* Returns how many bytes the next frame lacks. */
static size_t deliver(struct conn *conn)
{
	struct netbuf *buf = &conn->arrived;

	while (conn->state == CONN_OPEN && netbuf_length(buf) >= sizeof(struct frame_header)) {
		const struct frame_header *header = (const void *)(buf->data + buf->head);
		size_t span = frame_span(header->size);

		if (header->size > FRAME_MAX) {
			fail(conn, EMSGSIZE);
			break;
		}
		if (span > netbuf_length(buf))
			return span - netbuf_length(buf);
		buf->head += span;
		greet_frame(conn, header->kind, header + 1, header->size);
	}
	return 0;
}

static void unseal(struct conn *conn)
{
	while (conn->state == CONN_OPEN) {
		size_t lacking = deliver(conn);
		char *room;
		int size;

		if (conn->state != CONN_OPEN)
			break;
		room = netbuf_reserve(&conn->arrived, lacking + TLS_RECORD);
		size = tls_read(&conn->tls, room, TLS_RECORD);
		if (size < 0)
			fail(conn, size);
		if (size <= 0) {
			conn->streaming |= lacking > RECEIVE_IDLE;
			break;
		}
		conn->arrived.tail += (size_t)size;
	}
	netbuf_consume(&conn->arrived, 0);
}

static void shake(struct conn *conn)
{
	bool vouched = conn->tls.vouched;
	int fault = tls_shake(&conn->tls);

	touch(conn);
	if (fault)
		fail(conn, fault);
	else if (conn->tls.secured && conn->tls.dials)
		greet_hello(conn);
	else if (conn->tls.vouched && !vouched)
		conn->safe_until = now_ns() + SAFE_VOUCHED;
}

static void received(struct io_file *file, int size);

static void receive(struct conn *conn)
{
	size_t size = conn->streaming ? RECEIVE_STREAMING : RECEIVE_IDLE;

	netio_receive(&conn->file, netbuf_reserve(&conn->tls.in, size), size, received);
}

static void received(struct io_file *file, int size)
{
	struct conn *conn = container_of(file, struct conn, file);

	/* A large buffer only while more is likely to come, or idle links would keep theirs. */
	conn->streaming = conn->link && size == RECEIVE_IDLE;
	if (conn->state == CONN_OPEN && size > 0) {
		conn->tls.in.tail += (size_t)size;
		if (!conn->tls.secured)
			shake(conn);
		if (conn->tls.secured)
			unseal(conn);
	} else if (conn->state == CONN_OPEN) {
		fail(conn, size ? -size : conn->error ?: EPIPE);
	}
	netbuf_clear(&conn->tls.in);
	if (size > 0 && conn->state != CONN_DEAD)
		receive(conn);
	else
		bury(conn);
}

/* Sending */

void frame_append(struct netbuf *to, enum frame_kind kind, const void *head, size_t head_size,
		  const void *body, size_t body_size)
{
	struct frame_header header = { (uint32_t)(head_size + body_size), kind };

	netbuf_append(to, &header, sizeof(header));
	netbuf_append(to, head, head_size);
	if (!body && body_size)
		return;
	netbuf_append(to, body, body_size);
	netbuf_append(to, padding, -header.size % FRAME_ALIGN);
}

/* Nothing more can be sent. The receiving side finds out, after what has arrived. */
static void jam(struct conn *conn, int error)
{
	conn->error = conn->error ?: error;
	touch(conn);
}

static void seal(struct conn *conn, const void *data, size_t size)
{
	if (!conn->error && !tls_write(&conn->tls, data, size))
		jam(conn, ENOMEM);
}

static void seal_queued(struct conn *conn)
{
	if (!conn->queued.data)
		return;
	seal(conn, conn->queued.data, conn->queued.tail);
	netbuf_clear(&conn->queued);
}

void conn_put(struct conn *conn, enum frame_kind kind, const void *head, size_t head_size,
	      const void *body, size_t body_size)
{
	bool in_place = body_size >= IN_PLACE_MIN;

	frame_append(&conn->queued, kind, head, head_size, in_place ? NULL : body, body_size);
	if (in_place) {
		seal_queued(conn);
		seal(conn, body, body_size);
		netbuf_append(&conn->queued, padding, -(head_size + body_size) % FRAME_ALIGN);
	}
	recount(conn);
	touch(conn);
}

void conn_put_frames(struct conn *conn, const struct netbuf *frames)
{
	netbuf_append(&conn->queued, frames->data, frames->tail);
	recount(conn);
	touch(conn);
}

static void sent(struct io_file *file, int size)
{
	struct conn *conn = container_of(file, struct conn, file);

	if (size < 0)
		jam(conn, -size);
	else
		netbuf_consume(&conn->sending, (size_t)size);
	recount(conn);
	touch(conn);
}

/* Make @conn->sending the next bytes to send. Returns whether there are any. */
static bool load(struct conn *conn)
{
	if (conn->file.out.done || conn->error)
		return false;
	seal_queued(conn);
	if (!netbuf_length(&conn->sending)) {
		conn->sending = conn->tls.out;
		conn->tls.out = (struct netbuf){ 0 };
	}
	return netbuf_length(&conn->sending);
}

static void discard_unsent(struct conn *conn)
{
	netbuf_clear(&conn->queued);
	netbuf_clear(&conn->tls.out);
	if (!conn->file.out.done)
		netbuf_clear(&conn->sending);
}

/* By plain calls, for it must be known now how much the kernel takes. */
static void leave(struct conn *conn)
{
	struct netbuf *buf = &conn->sending;

	while (load(conn)) {
		ssize_t size = send(conn->file.fd, buf->data + buf->head, netbuf_length(buf),
				    MSG_NOSIGNAL);

		if (size <= 0)
			break;
		netbuf_consume(buf, (size_t)size);
	}
	if (!conn->tls.secured) {
		bury(conn);
		return;
	}
	shutdown(conn->file.fd, SHUT_WR);
	conn->state = CONN_LINGERING;
	conn->deadline = net_deadline(LINGER);
}

static void destroy(struct conn *conn)
{
	TAILQ_REMOVE(&others, conn, peers);
	netio_close(&conn->file);
	tls_free(&conn->tls);
	netbuf_clear(&conn->arrived);
	free(conn);
}

static void flush(struct conn *conn)
{
	struct netbuf *buf = &conn->sending;

	if (conn->state == CONN_LEAVING)
		leave(conn);
	if (conn->state == CONN_OPEN && load(conn))
		netio_send(&conn->file, buf->data + buf->head, netbuf_length(buf), sent);
	if (conn->state == CONN_OPEN && conn->error)
		conn_cut(conn);
	if (conn->state != CONN_OPEN || conn->error)
		discard_unsent(conn);
	recount(conn);
}

void conns_flush(void)
{
	while (!STAILQ_EMPTY(&dirty)) {
		struct conn *conn = STAILQ_FIRST(&dirty);

		STAILQ_REMOVE_HEAD(&dirty, next_dirty);
		flush(conn);
		conn->dirty = false;
		if (conn->state == CONN_DEAD && !conn->file.in.done && !conn->file.out.done)
			destroy(conn);
	}
}

/* Beginnings, and all connections at once */

static struct conn *create(int fd, const struct address *remote)
{
	struct conn *conn = xalloc(sizeof(*conn));

	conn->file.fd = fd;
	conn->remote = *remote;
	socket_set_patience(fd, net.patience);
	return conn;
}

static void connected(struct io_file *file, int result)
{
	struct conn *conn = container_of(file, struct conn, file);
	int error = result < 0 ? -result : conn->error ?: socket_error(file->fd);

	if (conn->state == CONN_OPEN && error)
		fail(conn, error);
	if (conn->state != CONN_OPEN) {
		bury(conn);
		return;
	}
	conn->connected = true;
	receive(conn);
	shake(conn);
}

struct conn *conn_dial(const struct address *to, int *error)
{
	int fd = socket_dial(&net.setup.listen, to, error);
	struct conn *conn;

	if (fd < 0) {
		*error = -fd;
		return NULL;
	}
	conn = create(fd, to);
	conn->tls.dials = true;
	conn->error = *error;
	TAILQ_INSERT_TAIL(&others, conn, peers);
	netio_send(&conn->file, NULL, 0, connected);
	return conn;
}

void conn_accept(int fd, const struct address *from)
{
	struct conn *conn = create(fd, from);

	conn->connected = true;
	conn->stranger = true;
	conn->deadline = net_deadline(GREETING_LIMIT);
	conn->safe_until = now_ns() + SAFE_UNHEARD;
	stranger_count++;
	TAILQ_INSERT_TAIL(&strangers, conn, peers);
	receive(conn);
}

size_t conns_backlog(void)
{
	return total_backlog;
}

size_t conns_strangers(void)
{
	return stranger_count;
}

struct conn *conns_weakest(void)
{
	struct conn *weakest = NULL, *conn;

	TAILQ_FOREACH(conn, &strangers, peers)
		if (!weakest || conn->safe_until < weakest->safe_until)
			weakest = conn;
	return weakest;
}

static void for_all(void (*visit)(struct conn *conn, uint64_t value), uint64_t value)
{
	struct conn_list *lists[] = { &others, &strangers };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (struct conn *conn = TAILQ_FIRST(lists[i]), *next; conn; conn = next) {
			next = TAILQ_NEXT(conn, peers);
			visit(conn, value);
		}
}

static void set_patience(struct conn *conn, uint64_t ns)
{
	socket_set_patience(conn->file.fd, ns);
}

void conns_set_patience(void)
{
	for_all(set_patience, net.patience);
}

static void expire(struct conn *conn, uint64_t now)
{
	if (!conn->deadline || !net_due(conn->deadline, now))
		return;
	conn_close(conn);
	bury(conn);
}

void conns_expire(uint64_t now)
{
	for_all(expire, now);
}

static void detach(struct conn *conn, uint64_t unused)
{
	(void)unused;
	close(conn->file.fd);
}

void conns_detach(void)
{
	for_all(detach, 0);
}
