/* SPDX-License-Identifier: MIT */
/* Queues of bytes that hold no memory while they are empty. All zeros is an empty one. */
#ifndef NET_BUFFER_H
#define NET_BUFFER_H

#include "base/base.h"

struct netbuf {
	char *data;
	size_t head, tail, capacity;
};

static inline size_t netbuf_length(const struct netbuf *buf)
{
	return buf->tail - buf->head;
}

/* Room for @size bytes at the tail, which the caller then advances. The contents may move. */
void *netbuf_reserve(struct netbuf *buf, size_t size);
void netbuf_append(struct netbuf *buf, const void *data, size_t size);
void netbuf_consume(struct netbuf *buf, size_t size);
void netbuf_clear(struct netbuf *buf);

#endif
