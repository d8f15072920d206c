/* SPDX-License-Identifier: MIT */
/*
 * Receives and sends that finish later: through io_uring, or acted out over epoll. Only the thread
 * that calls net_wait() comes here, so waiting needs no lock. Nothing is ever cancelled: after a
 * shutdown() of the socket, its operations finish by themselves.
 */
#ifndef NET_IO_H
#define NET_IO_H

#include <sys/queue.h>

#include "base/base.h"

struct io_file;

/* @result is a count of bytes or -errno. */
typedef void io_done(struct io_file *file, int result);

struct io_op {
	struct io_file *file;
	io_done *done; /* NULL unless the operation is under way */
	void *data;
	size_t size;
	int result;
	bool parked; /* until epoll finds the file ready */
	STAILQ_ENTRY(io_op) queue;
};

struct io_file {
	int fd;
	uint32_t watched; /* the events that epoll was last asked for */
	struct io_op in, out;
};

/* Returns 0 or -errno. */
int netio_open(void);
void netio_detach(void);

/* Start one. With no @data it only waits until the file is ready. */
void netio_receive(struct io_file *file, void *data, size_t size, io_done *done);
void netio_send(struct io_file *file, void *data, size_t size, io_done *done);

/* Hand sends to the kernel now. Receives alone can go with the next wait. */
void netio_submit(void);
void netio_wait(uint64_t limit_ns);

/* Call back for what has finished. */
void netio_reap(void);

/* Close a file that has no operation under way. */
void netio_close(struct io_file *file);

/* For the two engines. */

STAILQ_HEAD(io_queue, io_op);

struct io_engine {
	int (*open)(void);
	void (*detach)(void);
	/* Take operations off @started. Unless @urgent, they may wait for wait(). */
	void (*submit)(struct io_queue *started, bool urgent);
	void (*wait)(const struct timespec *limit);
	/* Pass all that has finished to netio_finish(). */
	void (*collect)(void);
	void (*forget)(struct io_file *file);
};

extern const struct io_engine ring_engine, epoll_engine;

void netio_finish(struct io_op *op, int result);

static inline bool io_is_out(const struct io_op *op)
{
	return op == &op->file->out;
}

#endif
