// SPDX-License-Identifier: MIT
#include "store/direct.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

static size_t memory_size(const struct direct *direct)
{
	return (size_t)(direct->setup.depth + 1) * direct->setup.buffer_size;
}

static char *bytes_of(const struct direct *direct, int i)
{
	return direct->memory + (size_t)i * direct->setup.buffer_size;
}

int direct_open(struct direct *direct, const struct direct_setup *setup, bool try_ring)
{
	*direct = (struct direct){ .setup = *setup };
	direct->memory = mmap(NULL, memory_size(direct), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (direct->memory == MAP_FAILED)
		return -errno;
	/* Each write pins its pages, and a device takes few and long pieces best. */
	madvise(direct->memory, memory_size(direct), MADV_HUGEPAGE);
	disk_open(&direct->disk, try_ring);
	return 0;
}

void direct_close(struct direct *direct)
{
	direct_drain(direct);
	disk_close(&direct->disk);
	munmap(direct->memory, memory_size(direct));
}

/* EINVAL: a file system wants a larger grain, or a size limit has cut the write to an odd length.
 */
static void finish(struct direct *direct, int i, int result)
{
	struct direct_buffer *buffer = &direct->buffers[i];
	size_t done = result > 0 ? (size_t)result : 0;

	if (result >= 0 || result == -EAGAIN || result == -EINVAL)
		result = disk_write(&(struct disk){ 0 }, direct->setup.plain_fd,
				    bytes_of(direct, i) + done, buffer->size - done,
				    buffer->offset + done);
	direct->error = direct->error ?: result;
	buffer->size = 0;
}

static void reap_down_to(struct direct *direct, int in_flight)
{
	while (direct->in_flight > in_flight && !direct->lost) {
		int result, i = disk_reap(&direct->disk, &result);

		direct->in_flight--;
		if (i < 0)
			direct->lost = true;
		else
			finish(direct, i, result);
	}
}

/* Start the buffer that was being filled, and find a free one. */
static void launch(struct direct *direct)
{
	int i = direct->filling;
	struct direct_buffer *buffer = &direct->buffers[i];

	reap_down_to(direct, direct->setup.depth - 1);
	if (direct->error || direct->lost) {
		buffer->size = 0;
	} else if (direct->disk.has_ring &&
		   disk_start(&direct->disk, direct->setup.fd, bytes_of(direct, i), buffer->size,
			      buffer->offset, i)) {
		direct->in_flight++;
	} else {
		reap_down_to(direct, 0);
		disk_close(&direct->disk);
		finish(direct, i, 0);
	}
	for (direct->filling = 0; direct->buffers[direct->filling].size;)
		direct->filling++;
}

int direct_write(struct direct *direct, const void *data, size_t size, uint64_t offset)
{
	while (size && !direct->error && !direct->lost) {
		struct direct_buffer *buffer = &direct->buffers[direct->filling];
		size_t part = MIN(size, direct->setup.buffer_size - buffer->size);
		size_t padded = ALIGN_UP(part, direct->setup.grain);
		char *to = bytes_of(direct, direct->filling) + buffer->size;

		if (!buffer->size)
			buffer->offset = offset;
		if (!part || buffer->offset + buffer->size != offset) {
			launch(direct);
			continue;
		}
		memcpy(to, data, part);
		memset(to + part, 0, padded - part);
		buffer->size += padded;
		data = (const char *)data + part;
		size -= part;
		offset += part;
	}
	return size ? direct_drain(direct) : 0;
}

int direct_drain(struct direct *direct)
{
	int err;

	if (direct->buffers[direct->filling].size)
		launch(direct);
	reap_down_to(direct, 0);
	err = direct->lost ? -EIO : direct->error;
	direct->error = 0;
	return err;
}
