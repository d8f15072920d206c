// SPDX-License-Identifier: MIT
#include "pool/region.h"

#include <sys/mman.h>
#include <sys/statvfs.h>

#include "pool/pool.h"

#define REGION_TYPE 1
/* The sizes are powers of two. */
#define REGION_MIN (16 * MIB)
#define REGION_MAX (8 * GIB)
#define FILE_REGION_MAX GIB
/* A new file's region takes at most this part of the free space. */
#define FILE_SHARE 4
#define REGION_ALIGN (4 * KIB)
/* Enough to cover the labels that an earlier use of a device may have left. */
#define BLANK_START (64 * KIB)

static struct {
	char *start;
	size_t size;
	char *mapped;
	size_t span;
} region;

/* The kernel grants MAP_SYNC only where a flushed line is durable: on fsdax and devdax. */
static char *map_synchronous(int fd, size_t offset, size_t size)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED_VALIDATE | MAP_SYNC, fd,
			   (off_t)offset);

	return start == MAP_FAILED ? NULL : start;
}

static bool is_dax(int fd)
{
	char *start = map_synchronous(fd, 0, MAP_ALIGN);

	return start && !munmap(start, MAP_ALIGN);
}

size_t region_room(int fd)
{
	size_t size = FILE_REGION_MAX;
	struct statvfs fs;

	if (!is_dax(fd) || fstatvfs(fd, &fs))
		return 0;
	while (size > fs.f_bavail * fs.f_frsize / FILE_SHARE)
		size /= 2;
	/* The object's header costs one more of libpmemobj's chunks. */
	return size < REGION_MIN ? 0 : size + MIB;
}

static int blank(PMEMobjpool *pop, void *start, void *arg)
{
	(void)arg;
	pmemobj_memset_persist(pop, start, 0, BLANK_START);
	return 0;
}

/* An allocation is atomic, and it is found again by its type, so no crash can leak it. */
static PMEMoid find_or_make(PMEMobjpool *pop)
{
	PMEMoid object = pmemobj_first(pop);

	while (!OID_IS_NULL(object) && pmemobj_type_num(object) != REGION_TYPE)
		object = pmemobj_next(object);
	for (size_t size = REGION_MAX; OID_IS_NULL(object) && size >= REGION_MIN; size /= 2)
		pmemobj_alloc(pop, &object, size, REGION_TYPE, blank, NULL);
	return object;
}

void region_open(PMEMobjpool *pop, int fd, const char *path)
{
	size_t start, end, from, span;
	PMEMoid object;
	char *mapped;

	if (!is_dax(fd))
		return;
	object = find_or_make(pop);
	if (OID_IS_NULL(object)) {
		say("the pool %s has no room for a store, so a resume cannot use it; to get one, name a new file where 100 MiB are free",
		    path);
		return;
	}
	start = ALIGN_UP(object.off, REGION_ALIGN);
	end = object.off + pmemobj_alloc_usable_size(object);
	from = start / MAP_ALIGN * MAP_ALIGN;
	span = ALIGN_UP(end - from, MAP_ALIGN);
	mapped = map_synchronous(fd, from, span);
	if (!mapped) {
		say("cannot map the store in the pool %s: %m; a resume cannot use it", path);
		return;
	}
	madvise(mapped, span, MADV_DONTDUMP);
	region.start = mapped + (start - from);
	region.size = end - start;
	region.mapped = mapped;
	region.span = span;
}

void region_close(void)
{
	if (region.mapped)
		munmap(region.mapped, region.span);
}

void *pool_store(size_t *size)
{
	*size = region.size;
	return region.start;
}
