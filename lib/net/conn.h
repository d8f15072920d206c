/* SPDX-License-Identifier: MIT */
/* One TCP connection: its handshake, and then frames both ways. */
#ifndef NET_CONN_H
#define NET_CONN_H

#include "net/io.h"
#include "net/tls.h"
#include "net/wire.h"

enum conn_state {
	CONN_OPEN,
	CONN_LEAVING,	/* closed by its owner; the next flush sends what it can */
	CONN_LINGERING, /* reading on, since a reset would discard what the kernel still has */
	CONN_DEAD,	/* freed when its operations have finished */
};

struct conn {
	struct io_file file;
	struct tls tls;
	enum conn_state state;
	struct address remote;
	struct link *link;
	struct greeting hello; /* the peer's, if it dialled */

	struct netbuf arrived; /* the start of a frame */
	struct netbuf queued;  /* frames that are not yet sealed */
	struct netbuf sending; /* the kernel may be reading it, so it must not move */
	size_t backlog;
	int error; /* of a connect or a send; it counts once all that came has been read */
	bool connected;
	bool streaming; /* more is on its way, so the next receive gets a large buffer */

	bool stranger;	     /* accepted, and not yet part of a link */
	uint64_t deadline;   /* when it is closed without a word, or 0 */
	uint64_t safe_until; /* from being pushed out by another stranger */

	bool dirty;
	STAILQ_ENTRY(conn) next_dirty;
	TAILQ_ENTRY(conn) peers;
};

/* Returns NULL and *@error if there is no socket to be had. */
struct conn *conn_dial(const struct address *to, int *error);
void conn_accept(int fd, const struct address *from);

/* A stranger has turned out to be part of @link. */
void conn_claim(struct conn *conn, struct link *link);

/* These three do no I/O, so any thread may call them. After conn_close() nothing calls back. */
void conn_put(struct conn *conn, enum frame_kind kind, const void *head, size_t head_size,
	      const void *body, size_t body_size);
void conn_put_frames(struct conn *conn, const struct netbuf *frames);
void conn_close(struct conn *conn);

/* Have it end, after the frames that have arrived. */
void conn_cut(struct conn *conn);

/* With a @body_size but no @body, the body and its padding are left to the caller. */
void frame_append(struct netbuf *to, enum frame_kind kind, const void *head, size_t head_size,
		  const void *body, size_t body_size);

size_t conns_backlog(void);
size_t conns_strangers(void);

/* The stranger to push out first, or NULL. */
struct conn *conns_weakest(void);
void conns_set_patience(void);
void conns_expire(uint64_t now);
void conns_flush(void);
void conns_detach(void);

#endif
