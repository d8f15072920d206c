/* SPDX-License-Identifier: MIT */
/*
 * Work on a store that may hang, done by a child that reports through a pipe. A process in an
 * uninterruptible wait cannot be killed, but it can be left behind.
 */
#ifndef STORE_ERRAND_H
#define STORE_ERRAND_H

#include <sys/types.h>

#include "base/base.h"

/* How long a store may be silent. A dead NVMe-oF target is, for minutes. */
#define ERRAND_LIMIT_NS (5 * SEC)

struct errand {
	pid_t pid;
	int from, err;
	uint64_t limit_ns, heard_at;
	void *body; /* of the last report, aligned, with a NUL after it */
	size_t size, room;
};

/* Have a fork call @run. It has none of our descriptors, and what it says is not shown. */
void errand_start(struct errand *errand, uint64_t limit_ns, void (*run)(const void *arg),
		  const void *arg);

/*
 * Wait for the next report, and return its kind. Else -ETIMEDOUT after a silence of the limit,
 * -EPIPE if the child has ended, or the -errno that kept it from starting.
 */
int errand_next(struct errand *errand);
void errand_end(struct errand *errand);

/* strerror(-@err), or better words for those errors and a site's. */
const char *errand_strerror(int err);

/* In the child. @kind is not negative. */
void errand_report(int kind, const void *body, size_t size);

/* In the child: the last line that it has said, without "filch: ". Valid until the next call. */
const char *errand_last_words(void);

#endif
