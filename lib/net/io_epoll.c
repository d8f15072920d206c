// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "net/io.h"

static struct {
	int fd;
	bool coarse; /* epoll_pwait2() is missing or forbidden */
	int count;
	struct epoll_event events[256];
} poller;

static int poller_open(void)
{
	poller.fd = fd_set_aside(epoll_create1(EPOLL_CLOEXEC));
	return poller.fd < 0 ? -errno : 0;
}

static void poller_detach(void)
{
	close(poller.fd);
}

/* Not called when a receive ends: the next one follows at once, and finds the file watched. */
static int watch(struct io_file *file)
{
	uint32_t wanted = (file->in.parked ? EPOLLIN : 0) | (file->out.parked ? EPOLLOUT : 0);
	struct epoll_event event = { .events = wanted, .data.ptr = file };
	int change = file->watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

	if (wanted == file->watched)
		return 0;
	if (epoll_ctl(poller.fd, wanted ? change : EPOLL_CTL_DEL, file->fd, &event))
		return -errno;
	file->watched = wanted;
	return 0;
}

static void attempt(struct io_op *op)
{
	ssize_t size = 0;

	if (op->data && io_is_out(op))
		size = send(op->file->fd, op->data, op->size, MSG_NOSIGNAL);
	else if (op->data)
		size = recv(op->file->fd, op->data, op->size, 0);
	op->parked = size < 0 && (errno == EAGAIN || errno == EINTR);
	if (!op->parked)
		netio_finish(op, size < 0 ? -errno : (int)size);
}

static void poller_submit(struct io_queue *started, bool urgent)
{
	(void)urgent;
	while (!STAILQ_EMPTY(started)) {
		struct io_op *op = STAILQ_FIRST(started);
		int err;

		STAILQ_REMOVE_HEAD(started, queue);
		op->parked = true;
		if (op->data && io_is_out(op))
			attempt(op);
		err = op->parked ? watch(op->file) : 0;
		if (err) {
			op->parked = false;
			netio_finish(op, err);
		}
	}
}

static void poller_wait(const struct timespec *limit)
{
	const int room = ARRAY_SIZE(poller.events);

	if (!poller.coarse) {
		poller.count = epoll_pwait2(poller.fd, poller.events, room, limit, NULL);
		poller.coarse = poller.count < 0 && errno != EINTR;
	}
	if (poller.coarse)
		poller.count =
			epoll_wait(poller.fd, poller.events, room,
				   limit->tv_sec * 1000 + (limit->tv_nsec + MSEC - 1) / MSEC);
}

static void poller_collect(void)
{
	for (int i = 0; i < poller.count; i++) {
		struct io_file *file = poller.events[i].data.ptr;
		uint32_t events = poller.events[i].events;
		bool in = file->in.parked && (events & ~EPOLLOUT);
		bool out = file->out.parked && (events & ~EPOLLIN);

		if (in)
			attempt(&file->in);
		if (out)
			attempt(&file->out);
		if (!in && !out)
			watch(file);
	}
	poller.count = 0;
}

/* Closing is not enough: a child that the user forked may hold the socket too. */
static void poller_forget(struct io_file *file)
{
	watch(file);
	/* They may name @file. Those that still hold will come again. */
	poller.count = 0;
}

const struct io_engine epoll_engine = {
	.open = poller_open,
	.detach = poller_detach,
	.submit = poller_submit,
	.wait = poller_wait,
	.collect = poller_collect,
	.forget = poller_forget,
};
