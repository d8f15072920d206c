// SPDX-License-Identifier: MIT
#include "net/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/*
 * malloc() gives large blocks back to the kernel, and a transfer would fault them in again for
 * every frame. So all links share a few spare ones.
 */
#define SPARE_MIN (64 * KIB)
#define SPARE_MAX (4 * MIB)
#define CAPACITY_MIN 512

static struct netbuf spares[6];

/* The smallest spare that holds @capacity, or else new memory. */
static struct netbuf obtain(size_t capacity)
{
	struct netbuf *best = NULL, taken;

	for (size_t i = 0; capacity >= SPARE_MIN && i < ARRAY_SIZE(spares); i++)
		if (spares[i].capacity >= capacity &&
		    (!best || spares[i].capacity < best->capacity))
			best = &spares[i];
	if (!best)
		return (struct netbuf){ .data = xrealloc(NULL, capacity), .capacity = capacity };
	taken = *best;
	*best = (struct netbuf){ 0 };
	return taken;
}

static bool keep_as_spare(const struct netbuf *buf)
{
	struct netbuf *least = spares;

	if (buf->capacity < SPARE_MIN || buf->capacity > SPARE_MAX)
		return false;
	for (size_t i = 1; i < ARRAY_SIZE(spares); i++)
		if (spares[i].capacity < least->capacity)
			least = &spares[i];
	if (least->capacity >= buf->capacity)
		return false;
	free(least->data);
	*least = (struct netbuf){ .data = buf->data, .capacity = buf->capacity };
	return true;
}

void netbuf_clear(struct netbuf *buf)
{
	if (!keep_as_spare(buf))
		free(buf->data);
	*buf = (struct netbuf){ 0 };
}

void *netbuf_reserve(struct netbuf *buf, size_t size)
{
	size_t length = netbuf_length(buf);

	if (buf->data && size <= buf->capacity - buf->tail)
		return buf->data + buf->tail;
	if (buf->data && length + size <= buf->capacity) {
		memmove(buf->data, buf->data + buf->head, length);
	} else {
		struct netbuf grown = obtain(MAX(MAX(length + size, CAPACITY_MIN), 2 * length));

		if (buf->data)
			memcpy(grown.data, buf->data + buf->head, length);
		netbuf_clear(buf);
		*buf = grown;
	}
	buf->head = 0;
	buf->tail = length;
	return buf->data + length;
}

void netbuf_append(struct netbuf *buf, const void *data, size_t size)
{
	if (!size)
		return;
	memcpy(netbuf_reserve(buf, size), data, size);
	buf->tail += size;
}

void netbuf_consume(struct netbuf *buf, size_t size)
{
	buf->head += size;
	if (buf->head == buf->tail)
		netbuf_clear(buf);
}
