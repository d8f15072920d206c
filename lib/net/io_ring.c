// SPDX-License-Identifier: MIT
#include <errno.h>
#include <liburing.h>
#include <poll.h>

#include "base/fd.h"
#include "net/io.h"

#define SUBMISSIONS 256
#define COMPLETIONS 2048

/* All are in Linux 5.11. Without them a wait takes a thread, or a completion can be lost. */
#define FEATURES (IORING_FEAT_NODROP | IORING_FEAT_FAST_POLL | IORING_FEAT_EXT_ARG)

static struct io_uring ring;

static void ring_detach(void)
{
	io_uring_queue_exit(&ring);
}

static int ring_open(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_CQSIZE, .cq_entries = COMPLETIONS };
	int err = io_uring_queue_init_params(SUBMISSIONS, &ring, &params);

	if (err)
		return err;
	ring.ring_fd = fd_set_aside(ring.ring_fd);
	ring.enter_ring_fd = ring.ring_fd;
	if (ring.ring_fd >= 0 && (ring.features & FEATURES) == FEATURES)
		return 0;
	ring_detach();
	return -ENOSYS;
}

static void prepare(struct io_uring_sqe *sqe, struct io_op *op)
{
	if (!op->data)
		io_uring_prep_poll_add(sqe, op->file->fd, io_is_out(op) ? POLLOUT : POLLIN);
	else if (io_is_out(op))
		io_uring_prep_send(sqe, op->file->fd, op->data, op->size, MSG_NOSIGNAL);
	else
		io_uring_prep_recv(sqe, op->file->fd, op->data, op->size, 0);
	io_uring_sqe_set_data(sqe, op);
}

static void ring_submit(struct io_queue *started, bool urgent)
{
	while (!STAILQ_EMPTY(started)) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

		if (sqe) {
			prepare(sqe, STAILQ_FIRST(started));
			STAILQ_REMOVE_HEAD(started, queue);
		} else if (io_uring_submit(&ring) <= 0) {
			return;
		}
	}
	if (urgent)
		io_uring_submit(&ring);
}

static void ring_wait(const struct timespec *limit)
{
	struct __kernel_timespec timeout = { limit->tv_sec, limit->tv_nsec };
	struct io_uring_cqe *cqe;

	io_uring_submit_and_wait_timeout(&ring, &cqe, 1, &timeout, NULL);
}

static void ring_collect(void)
{
	struct io_uring_cqe *cqe;

	while (!io_uring_peek_cqe(&ring, &cqe)) {
		netio_finish(io_uring_cqe_get_data(cqe), cqe->res);
		io_uring_cqe_seen(&ring, cqe);
	}
}

const struct io_engine ring_engine = {
	.open = ring_open,
	.detach = ring_detach,
	.submit = ring_submit,
	.wait = ring_wait,
	.collect = ring_collect,
};
