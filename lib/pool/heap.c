// SPDX-License-Identifier: MIT
#include "pool/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/fd.h"
#include "pool/pool.h"

#define PAGE (64 * KIB)
/* Smaller blocks come in powers of two, and are only reused at their own size. */
#define SMALL_CLASSES 11
#define FILE_MAX (8192 * GIB)
#define WARM_FLOOR (16 * MIB)
#define WARM_TRIMS 60
#define POPULATE_STEP (4 * MIB)

struct extent {
	uint64_t start, size;
	unsigned int warm; /* its pages are kept for this many more trims */
};

struct region {
	uint64_t base, size, top; /* base is its first place */
	char *writable, *readable;
	struct extent *free; /* by start, and never adjacent */
	size_t count, room;
};

struct small {
	uint64_t *places;
	size_t count, room;
};

static struct {
	struct region memory, file;
	struct small small[SMALL_CLASSES];
	uint64_t live;
	const char *folder;
	pid_t driver;
	_Atomic int *fd; /* the driver's descriptor of the file, in shared memory */
} heap;

static bool mirror(struct region *region)
{
	region->readable = mremap(region->writable, 0, region->size, MREMAP_MAYMOVE);
	return region->readable != MAP_FAILED &&
	       !mprotect(region->readable, region->size, PROT_READ);
}

int heap_open(uint64_t memory, const char *folder)
{
	struct rlimit space;

	getrlimit(RLIMIT_AS, &space);
	heap.memory.size = ALIGN_UP(MIN(memory, space.rlim_cur / 8), PAGE);
	heap.memory.writable = pool_reserve(&heap.memory.size);
	heap.fd = pool_spill(sizeof(*heap.fd));
	if (!heap.memory.writable || !heap.fd)
		return refuse(EX_OSERR, "cannot map memory for blobs: %m");
	/* valgrind cannot map memory twice. Blobs are then not protected from writes. */
	if (!mirror(&heap.memory))
		heap.memory.readable = heap.memory.writable;
	heap.file.base = heap.memory.size;
	heap.file.size = MIN(FILE_MAX, space.rlim_cur / 8 / PAGE * PAGE);
	heap.folder = folder;
	heap.driver = getpid();
	*heap.fd = -1;
	return 0;
}

static bool map_file(void)
{
	char *path = xformat("/proc/%d/fd/%d", heap.driver, *heap.fd);
	int fd = open(path, O_RDWR | O_CLOEXEC);
	void *writable = mmap(NULL, heap.file.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	void *readable = mmap(NULL, heap.file.size, PROT_READ, MAP_SHARED, fd, 0);

	close(fd);
	free(path);
	if (writable == MAP_FAILED || readable == MAP_FAILED)
		return false;
	madvise(writable, heap.file.size, MADV_DONTDUMP);
	madvise(readable, heap.file.size, MADV_DONTDUMP);
	heap.file.readable = readable;
	heap.file.writable = writable;
	return true;
}

static struct region *region_of(uint64_t place)
{
	return place < heap.file.base ? &heap.memory : &heap.file;
}

void *heap_writable(uint64_t place)
{
	struct region *region = region_of(place);

	return region->writable || map_file() ? region->writable + (place - region->base) : NULL;
}

const void *heap_readable(uint64_t place)
{
	const struct region *region = region_of(place);

	return heap_writable(place) ? region->readable + (place - region->base) : NULL;
}

/* One call beats a fault for each page. */
void heap_populate(void *memory, size_t size)
{
	size_t before = (uintptr_t)memory % (size_t)getpagesize();

	if (size >= PAGE)
		madvise((char *)memory - before, before + size, MADV_POPULATE_WRITE);
}

static void *populate(void *argument)
{
	struct iovec *range = argument;

	/* In steps, since each holds up a fork. */
	for (size_t at = 0; at < range->iov_len; at += POPULATE_STEP)
		heap_populate((char *)range->iov_base + at,
			      MIN(POPULATE_STEP, range->iov_len - at));
	free(range);
	return NULL;
}

void heap_populate_beside(uint64_t place, uint64_t size)
{
	struct iovec *range;
	pthread_t thread;

	if (size < 4 * POPULATE_STEP || region_of(place) != &heap.memory)
		return;
	range = xmemdup(&(struct iovec){ heap_writable(place), size }, sizeof(*range));
	if (pthread_create(&thread, NULL, populate, range))
		free(range);
	else
		pthread_detach(thread);
}

static void chill(struct region *region, struct extent *extent)
{
	madvise(region->writable + extent->start, extent->size, MADV_REMOVE);
	extent->warm = 0;
}

static void chill_above(uint64_t allowed)
{
	uint64_t warm = 0;

	for (struct extent *e = heap.memory.free; e < heap.memory.free + heap.memory.count; e++)
		if (e->warm && (warm += e->size) > allowed)
			chill(&heap.memory, e);
}

void heap_trim(void)
{
	for (struct extent *e = heap.memory.free; e < heap.memory.free + heap.memory.count; e++)
		if (e->warm && !--e->warm)
			chill(&heap.memory, e);
	chill_above(heap.live + WARM_FLOOR);
}

static void remove_extent(struct region *region, struct extent *extent)
{
	region->count--;
	memmove(extent, extent + 1,
		(size_t)(region->free + region->count - extent) * sizeof(*extent));
}

/* The lowest that fits, so that the pages in use stay few. */
static uint64_t take(struct region *region, uint64_t size)
{
	struct extent *e, *end = region->free + region->count;
	uint64_t start = region->top;

	for (e = region->free; e < end; e++) {
		if (e->size < size && e->start + e->size != region->top)
			continue;
		start = e->start;
		break;
	}
	if (size > region->size - start)
		return NOWHERE;
	if (e < end && e->size > size)
		*e = (struct extent){ start + size, e->size - size, e->warm };
	else if (e < end)
		remove_extent(region, e);
	if (start + size > region->top) {
		region->top = start + size;
		chill_above(heap.live / 4 + WARM_FLOOR);
	}
	return start;
}

static void give(struct region *region, uint64_t start, uint64_t size)
{
	struct extent *e;
	size_t at = 0;

	region->free = xgrow(region->free, region->count, &region->room, sizeof(*e));
	while (at < region->count && region->free[at].start < start)
		at++;
	e = region->free + at;
	memmove(e + 1, e, (region->count++ - at) * sizeof(*e));
	*e = (struct extent){ start, size, WARM_TRIMS };
	if (region == &heap.file && region->writable)
		chill(region, e);
	if (at + 1 < region->count && start + size == e[1].start) {
		e->size += e[1].size;
		remove_extent(region, e + 1);
	}
	if (at && e[-1].start + e[-1].size == start) {
		e[-1] = (struct extent){ e[-1].start, e[-1].size + e->size, e->warm };
		remove_extent(region, e);
	}
}

/* The disk's blocks are reserved now, or a full disk would be a SIGBUS in a task. */
static uint64_t take_from_file(uint64_t size)
{
	uint64_t start = take(&heap.file, size);
	struct rlimit limit;
	int err = EFBIG;

	getrlimit(RLIMIT_FSIZE, &limit);
	if (*heap.fd < 0)
		*heap.fd = fd_set_aside(open(heap.folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
	if (*heap.fd < 0 || !heap_writable(heap.file.base))
		err = errno;
	else if (start != NOWHERE && start + size <= limit.rlim_cur)
		err = posix_fallocate(*heap.fd, (off_t)start, (off_t)size);
	if (!err)
		return heap.file.base + start;
	if (start != NOWHERE)
		give(&heap.file, start, size);
	errno = err;
	return NOWHERE;
}

static uint64_t alloc_pages(uint64_t size)
{
	uint64_t place = take(&heap.memory, size);

	if (place == NOWHERE)
		return take_from_file(size);
	heap.live += size;
	pool_use(heap.memory.writable + place, size);
	return place;
}

static unsigned int class_of(uint64_t size)
{
	return size <= HEAP_ALIGN ? 0 : 64 - (unsigned int)__builtin_clzll((size - 1) / HEAP_ALIGN);
}

static void push_small(struct small *small, uint64_t place)
{
	small->places = xgrow(small->places, small->count, &small->room, sizeof(place));
	small->places[small->count++] = place;
}

uint64_t heap_alloc(uint64_t size)
{
	unsigned int class = class_of(size);
	struct small *small;

	if (size > FILE_MAX) {
		errno = EFBIG;
		return NOWHERE;
	}
	if (class >= SMALL_CLASSES)
		return alloc_pages(ALIGN_UP(size, PAGE));
	small = &heap.small[class];
	if (!small->count) {
		uint64_t page = alloc_pages(PAGE);

		if (page == NOWHERE)
			return NOWHERE;
		for (uint64_t at = PAGE; at;)
			push_small(small, page + (at -= (uint64_t)HEAP_ALIGN << class));
	}
	return small->places[--small->count];
}

void heap_free(uint64_t place, uint64_t size)
{
	struct region *region = region_of(place);

	if (class_of(size) < SMALL_CLASSES) {
		push_small(&heap.small[class_of(size)], place);
		return;
	}
	give(region, place - region->base, ALIGN_UP(size, PAGE));
	if (region == &heap.memory)
		heap.live -= ALIGN_UP(size, PAGE);
}
