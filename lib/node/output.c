// SPDX-License-Identifier: MIT
/* Writing the tasks' output to the driver's own, without ever waiting for its reader. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/node.h"
#include "recovery/show.h"

/* After this much, the driver sees to its other work. */
#define BURST (4 * MIB)

static struct {
	char text[2 * TEXT_MAX];
	size_t written, size;
	int fd;
	bool regular, broken;
} out;

void output_start(struct id root)
{
	struct stat st;

	out.fd = fileno(stdout);
	out.regular = fstat(out.fd, &st) || S_ISREG(st.st_mode);
	out.written = out.size = 0;
	show_start(root);
}

void output_pollfd(struct pollfd *fd)
{
	*fd = (struct pollfd){ .fd = out.written < out.size ? out.fd : -1, .events = POLLOUT };
}

static bool refill(void)
{
	size_t size = 1;

	if (out.written < out.size)
		return true;
	for (out.written = out.size = 0; size && out.size <= TEXT_MAX; out.size += size)
		size = show_next(out.text + out.size);
	return out.size;
}

bool output_step(void)
{
	for (size_t burst = 0; refill();) {
		size_t size = out.size - out.written;
		struct pollfd fd;
		ssize_t written;

		/* The descriptor is shared, so it cannot be made non-blocking. */
		output_pollfd(&fd);
		if (burst > BURST || (!out.regular && poll(&fd, 1, 0) <= 0))
			return false;
		written = write(out.fd, out.text + out.written,
				out.regular ? size : MIN(size, PIPE_BUF));
		if (written < 0) {
			out.broken = errno != EINTR && errno != EAGAIN;
			if (out.broken && !node.failure)
				node.failure =
					refuse(EX_IOERR, "cannot write to standard output: %m");
			return false;
		}
		out.written += (size_t)written;
		burst += (size_t)written;
	}
	return true;
}

void output_span(const struct span *span)
{
	output_start(ANCHOR_FAILURE);
	show_span(span);
	output_finish();
}

void output_finish(void)
{
	struct pollfd fd;

	while (!output_step() && !out.broken && !stop_draining()) {
		output_pollfd(&fd);
		poll(&fd, 1, (int)(TICK_NS / MSEC));
	}
}
