// SPDX-License-Identifier: MIT
#include "net/io.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#define WAIT_MAX (3600 * SEC)

static const struct io_engine *engine;
static struct io_queue started = STAILQ_HEAD_INITIALIZER(started);
static struct io_queue finished = STAILQ_HEAD_INITIALIZER(finished);
static bool sends_started;

int netio_open(void)
{
	engine = &ring_engine;
	if (!engine->open())
		return 0;
	engine = &epoll_engine;
	return engine->open();
}

void netio_detach(void)
{
	engine->detach();
}

static void start(struct io_op *op, struct io_file *file, void *data, size_t size, io_done *done)
{
	*op = (struct io_op){ .file = file, .done = done, .data = data, .size = MIN(size, GIB) };
	STAILQ_INSERT_TAIL(&started, op, queue);
}

void netio_receive(struct io_file *file, void *data, size_t size, io_done *done)
{
	start(&file->in, file, data, size, done);
}

void netio_send(struct io_file *file, void *data, size_t size, io_done *done)
{
	start(&file->out, file, data, size, done);
	sends_started = true;
}

void netio_submit(void)
{
	engine->submit(&started, sends_started);
	sends_started = false;
}

void netio_wait(uint64_t limit_ns)
{
	struct timespec limit;

	engine->submit(&started, false);
	if (!STAILQ_EMPTY(&finished))
		limit_ns = 0;
	/* The kernel is short of something: try again soon. */
	limit_ns = MIN(limit_ns, STAILQ_EMPTY(&started) ? WAIT_MAX : MSEC);
	limit = (struct timespec){ (time_t)(limit_ns / SEC), (long)(limit_ns % SEC) };
	engine->wait(&limit);
}

void netio_finish(struct io_op *op, int result)
{
	/* The kernel cancels the requests of a thread that ends. */
	bool again = result == -EAGAIN || result == -EINTR || result == -ECANCELED;

	op->result = result;
	STAILQ_INSERT_TAIL(again ? &started : &finished, op, queue);
}

void netio_reap(void)
{
	engine->collect();
	while (!STAILQ_EMPTY(&finished)) {
		struct io_op *op = STAILQ_FIRST(&finished);
		io_done *done = op->done;

		STAILQ_REMOVE_HEAD(&finished, queue);
		op->done = NULL;
		done(op->file, op->result);
	}
}

void netio_close(struct io_file *file)
{
	if (engine->forget)
		engine->forget(file);
	close(file->fd);
}
