// SPDX-License-Identifier: MIT
/* DAX memory as a volume. A store is durable once its cache line is flushed and drained. */
#include <errno.h>
#include <libpmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/volume.h"

#define CACHE_LINE 64

/*
 * The pool's lock keeps out all but one driver and its clones, and lasts as long as any of them
 * maps it. So locks need to live only as long as this, and a dead holder's stores have all landed.
 */
struct dax_range {
	char *start;
	size_t size;
	_Atomic pid_t holder[];
};

struct dax_range *dax_range_make(void *start, size_t size, size_t locks)
{
	struct dax_range *range = mmap(NULL, sizeof(*range) + locks * sizeof(pid_t),
				       PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (range == MAP_FAILED)
		return NULL;
	range->start = start;
	range->size = size;
	return range;
}

static int dax_read(struct volume *volume, void *to, size_t size, uint64_t offset)
{
	memcpy(to, volume->range->start + offset, size);
	return 0;
}

static int dax_write(struct volume *volume, const void *data, size_t size, uint64_t offset)
{
	size_t lines = size / CACHE_LINE * CACHE_LINE;
	char *to = volume->range->start + offset;
	char last[CACHE_LINE] = { 0 };

	pmem_memcpy_nodrain(to, data, lines);
	if (size > lines) {
		memcpy(last, (const char *)data + lines, size - lines);
		pmem_memcpy_nodrain(to + lines, last, sizeof(last));
	}
	return 0;
}

/* The drain orders stores among themselves. A claim needs them before its later loads too. */
static int dax_sync(struct volume *volume, bool durable)
{
	(void)volume;
	(void)durable;
	pmem_drain();
	atomic_thread_fence(memory_order_seq_cst);
	return 0;
}

static bool is_alive(pid_t pid)
{
	return pid && (!kill(pid, 0) || errno != ESRCH);
}

static bool dax_lock(struct volume *volume, unsigned int lock)
{
	pid_t holder = volume->range->holder[lock];

	return !is_alive(holder) &&
	       atomic_compare_exchange_strong(&volume->range->holder[lock], &holder, getpid());
}

static void dax_unlock(struct volume *volume, unsigned int lock)
{
	volume->range->holder[lock] = 0;
}

static bool dax_is_locked(struct volume *volume, unsigned int lock)
{
	return is_alive(volume->range->holder[lock]);
}

static void dax_close(struct volume *volume)
{
	volume->range = NULL;
}

/* Whoever has the pool is the same host, whatever its name is now. */
void volume_open_dax(struct volume *volume, struct dax_range *range)
{
	static const struct volume_ops ops = { dax_read,   dax_write,	  dax_sync, dax_lock,
					       dax_unlock, dax_is_locked, dax_close };

	*volume = (struct volume){ .ops = &ops,
				   .size = range->size,
				   .grain = CACHE_LINE,
				   .atomic_size = CACHE_LINE,
				   .range = range };
}
