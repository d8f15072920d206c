// SPDX-License-Identifier: MIT
#include "node/agent_wire.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void grow(struct byte_queue *queue, size_t capacity)
{
	void *data = queue->data ? mremap(queue->data, queue->capacity, capacity, MREMAP_MAYMOVE) :
				   mmap(NULL, capacity, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (data == MAP_FAILED)
		_exit(refuse(EX_OSERR, "out of memory"));
	queue->data = data;
	queue->capacity = capacity;
}

void *queue_reserve(struct byte_queue *queue, size_t size)
{
	if (queue->head && size > queue->capacity - queue->tail) {
		memmove(queue->data, queue->data + queue->head, queue_length(queue));
		queue->tail -= queue->head;
		queue->head = 0;
	}
	if (!queue->data || size > queue->capacity - queue->tail)
		grow(queue, ALIGN_UP(queue->tail + size + 1, 64 * KIB));
	return queue->data + queue->tail;
}

void queue_consume(struct byte_queue *queue, size_t size)
{
	queue->head += size;
	if (queue->head == queue->tail) {
		queue->head = 0;
		queue->tail = 0;
	}
}

void queue_free(struct byte_queue *queue)
{
	if (queue->data)
		munmap(queue->data, queue->capacity);
	*queue = (struct byte_queue){ 0 };
}
