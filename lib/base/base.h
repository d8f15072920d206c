/* SPDX-License-Identifier: MIT */
/*
 * base/ owns what every other folder needs: messages, the clock, memory, ids
 * and the options. It calls no other folder.
 */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sysexits.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define ALIGN_UP(x, a) (((x) + ((a)-1)) / (a) * (a))
#define container_of(p, type, member) ((type *)((char *)(p)-offsetof(type, member)))

/* All that a node's protocols remember. The simulator swaps this section to run many nodes. */
#define NODE_STATE __attribute__((section("filch_state")))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* Times are nanoseconds. */
#define USEC UINT64_C(1000)
#define MSEC (1000 * USEC)
#define SEC (1000 * MSEC)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return (uint64_t)ts.tv_sec * SEC + (uint64_t)ts.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* One line on standard error, after "filch: ", in one write. */
void say(const char *fmt, ...) PRINTF(1, 2);

/* say(), then return @status: an exit status of <sysexits.h>. */
int refuse(int status, const char *fmt, ...) PRINTF(2, 3);

/* These never fail: without memory the process ends with EX_OSERR. xalloc() zeroes. */
void *xalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xformat(const char *fmt, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/* Make @array, which has @count items of @size bytes and *@room places, fit one more. */
void *xgrow(void *array, size_t count, size_t *room, size_t size) __attribute__((returns_nonnull));

uint64_t random_u64(void);

#endif
