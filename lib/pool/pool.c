// SPDX-License-Identifier: MIT
#include "pool/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <libpmemobj.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <unistd.h>

#include "pool/region.h"

#define LAYOUT "filch"
/* What libpmemobj keeps of a pool for itself, and a little. */
#define POOL_OVERHEAD (4 * MIB + 512 * KIB)
#define NAMED_POOL_MIN (64 * MIB)
#define LANES_MEMORY (9 * MIB)
#define SPILL_MAX (64 * GIB)

struct chunk_table {
	_Atomic size_t used; /* no chunk from here on was ever taken */
	_Atomic uint32_t owner[];
};

static struct {
	char *inside, *spilled;
	size_t nr_inside, nr_chunks;
	struct chunk_table *table;
	char *file;
	size_t file_size;
} pool;

/* The arena is the root object: one long-lived block, which no crash can leak. */
static int carve(PMEMobjpool *pop, size_t size, struct extent *arena)
{
	PMEMoid root = pmemobj_root(pop, size);

	*arena = (struct extent){ root.off, pmemobj_root_size(pop) };
	return OID_IS_NULL(root) ? -1 : 0;
}

static char *path_of(int fd)
{
	return xformat("/proc/self/fd/%d", fd);
}

/*
 * libpmemobj opens a pool with thousands of small allocations, whose page faults would be a third
 * of a launch. Fault them in at once. The first block only lets the second come from the heap.
 */
static void warm_heap(void)
{
	char *volatile block = malloc(LANES_MEMORY + MIB);

	free(block);
	block = malloc(LANES_MEMORY);
	if (block)
		madvise(block - (uintptr_t)block % (size_t)getpagesize(), LANES_MEMORY,
			MADV_POPULATE_WRITE);
	free(block);
}

/* Make a pool of the empty file @fd, with @spare bytes beside the arena. */
static int format(int fd, size_t arena_size, size_t spare, struct extent *arena)
{
	size_t size =
		MAX(ALIGN_UP(arena_size + spare + POOL_OVERHEAD, MAP_ALIGN), PMEMOBJ_MIN_POOL);
	char *path = path_of(fd);
	PMEMobjpool *pop = NULL;
	struct rlimit limit;
	int err;

	getrlimit(RLIMIT_FSIZE, &limit);
	if (limit.rlim_max < size) {
		errno = EFBIG;
	} else {
		/* The user's limit is meant for the files that the program writes. */
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
		if (!ftruncate(fd, (off_t)size))
			pop = pmemobj_create(path, LAYOUT, 0, 0600);
		setrlimit(RLIMIT_FSIZE, &limit);
	}
	free(path);
	if (!pop)
		return -1;
	err = carve(pop, arena_size, arena);
	pmemobj_close(pop);
	return err;
}

static int open_anonymous(size_t size, struct extent *arena)
{
	int fd = memfd_create("filch-pool", MFD_CLOEXEC);

	if (fd < 0 || format(fd, size, 0, arena)) {
		say("cannot make the pool in memory: %m");
		close(fd);
		return -1;
	}
	return fd;
}

/* Making a pool is not atomic, so the file gets its name only when it is whole. */
static int create_named(const char *path, size_t size)
{
	const char *slash = strrchr(path, '/');
	char *folder = xformat("%.*s.", slash ? (int)(slash - path + 1) : 0, path);
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	char *unnamed = path_of(fd);
	struct extent arena;
	int err = fd < 0 || format(fd, MAX(size, NAMED_POOL_MIN), region_room(fd), &arena) ||
		  linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW);

	if (err)
		say("cannot make the pool %s: %m", path);
	close(fd);
	free(unnamed);
	free(folder);
	return err;
}

/* Closes @pop. */
static int furnish(PMEMobjpool *pop, int fd, const char *path, size_t size, struct extent *arena)
{
	int err = carve(pop, size, arena);

	if (err)
		say("the pool %s is too small for this many workers; name a new file", path);
	else
		region_open(pop, fd, path);
	pmemobj_close(pop);
	return err;
}

/* With a @size of 0, no pool is made. */
static int open_named(const char *path, size_t size, struct extent *arena)
{
	struct flock whole = { .l_type = F_WRLCK };
	PMEMobjpool *pop;
	struct stat st;
	int fd;

	if (size && access(path, F_OK) && create_named(path, size))
		return -1;
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st))
		return refuse(-1, "cannot open the pool %s: %m", path);
	/* Workers share this lock, so those of a killed run may hold it a moment longer. */
	for (int tries = 0; fcntl(fd, F_OFD_SETLK, &whole); tries++) {
		if (tries == 100) {
			say("the pool %s is in use by another run; give each its own", path);
			goto fail;
		}
		usleep(10000);
	}
	if (S_ISREG(st.st_mode) && (size_t)st.st_size < PMEMOBJ_MIN_POOL) {
		say("%s is not a filch pool; name a new file", path);
		goto fail;
	}
	pop = pmemobj_open(path, LAYOUT);
	/* A DAX device exists before its pool does. libpmemobj takes only a blank one. */
	if (!pop && size && S_ISCHR(st.st_mode))
		pop = pmemobj_create(path, LAYOUT, 0, 0600);
	if (!pop)
		say("%s is not a filch pool (%s); name a new file, or a blank device", path,
		    pmemobj_errormsg());
	else if (!furnish(pop, fd, path, size, arena))
		return fd;
fail:
	close(fd);
	return -1;
}

int pool_open_store(const char *path)
{
	struct extent arena;
	int fd = open_named(path, 0, &arena);

	if (fd < 0)
		return EX_IOERR;
	/* The region's mapping keeps the lock. */
	close(fd);
	return 0;
}

static bool guarded;

void pool_guard(void)
{
	guarded = true;
}

static void *map_shared(size_t size, int protection)
{
	void *start =
		mmap(NULL, size, protection, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		return NULL;
	madvise(start, size, MADV_DONTDUMP);
	return start;
}

void *pool_spill(size_t size)
{
	return map_shared(size, PROT_READ | PROT_WRITE);
}

void *pool_reserve(size_t *size)
{
	void *start;

	/* Without overcommit, even unused addresses are counted. */
	while (!(start = map_shared(*size, guarded ? PROT_NONE : PROT_READ | PROT_WRITE)) &&
	       *size > MAP_ALIGN)
		*size = ALIGN_UP(*size / 4, CHUNK_SIZE);
	return start;
}

void pool_use(void *start, size_t size)
{
	if (guarded)
		mprotect(start, size, PROT_READ | PROT_WRITE);
}

static int map_spill(void)
{
	struct rlimit space;
	size_t size;

	getrlimit(RLIMIT_AS, &space);
	size = MIN(SPILL_MAX, space.rlim_cur / 8);
	pool.spilled = pool_reserve(&size);
	pool.nr_chunks = pool.nr_inside + size / CHUNK_SIZE;
	pool.table = pool_spill(sizeof(*pool.table) + pool.nr_chunks * sizeof(uint32_t));
	return pool.spilled && pool.table ? 0 : refuse(EX_OSERR, "cannot map shared memory: %m");
}

int pool_open(const char *path, size_t fixed, size_t chunks, void **area)
{
	size_t page = (size_t)getpagesize(), size, start;
	struct extent arena = { 0 };
	char *file;
	int fd;

	fixed = ALIGN_UP(fixed, page);
	size = page + fixed + chunks * CHUNK_SIZE;
	warm_heap();
	fd = path ? open_named(path, size, &arena) : open_anonymous(size, &arena);
	malloc_trim(0);
	if (fd < 0)
		return EX_IOERR;
	/* The mapping keeps the file open, and with it the lock. */
	pool.file_size = ALIGN_UP(arena.offset + arena.size, MAP_ALIGN);
	file = mmap(NULL, pool.file_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (file == MAP_FAILED)
		return refuse(EX_IOERR, "cannot map the pool: %m");
	pool.file = file;
	start = ALIGN_UP(arena.offset, page);
	*area = file + start;
	if (path)
		memset(*area, 0, fixed);
	pool.inside = file + start + fixed;
	pool.nr_inside = (arena.offset + arena.size - start - fixed) / CHUNK_SIZE;
	return map_spill();
}

void pool_let_go(void)
{
	if (pool.file)
		munmap(pool.file, pool.file_size);
	region_close();
}

static char *chunk_at(size_t i)
{
	return i < pool.nr_inside ? pool.inside + i * CHUNK_SIZE :
				    pool.spilled + (i - pool.nr_inside) * CHUNK_SIZE;
}

void *pool_take(uint32_t owner)
{
	static size_t next;

	for (size_t n = 0; n < pool.nr_chunks; n++) {
		size_t i = next++ % pool.nr_chunks, used = pool.table->used;
		uint32_t none = 0;

		if (pool.table->owner[i])
			continue;
		while (used <= i && !atomic_compare_exchange_weak(&pool.table->used, &used, i + 1))
			;
		if (!atomic_compare_exchange_strong(&pool.table->owner[i], &none, owner))
			continue;
		if (i >= pool.nr_inside) {
			pool_use(chunk_at(i), CHUNK_SIZE);
			/* Whoever spills will use all of it: one call beats a fault for each page.
			 */
			madvise(chunk_at(i), CHUNK_SIZE, MADV_POPULATE_WRITE);
		}
		return chunk_at(i);
	}
	return NULL;
}

void pool_reclaim(uint32_t owner)
{
	size_t used = MIN(pool.table->used, pool.nr_chunks);

	for (size_t i = 0; i < used; i++) {
		if (pool.table->owner[i] != owner)
			continue;
		if (i >= pool.nr_inside)
			madvise(chunk_at(i), CHUNK_SIZE, MADV_REMOVE);
		pool.table->owner[i] = 0;
	}
}

static bool within(const char *area, size_t chunks, const void *start, size_t size)
{
	size_t offset = (uintptr_t)start - (uintptr_t)area;

	return offset < chunks * CHUNK_SIZE && size <= chunks * CHUNK_SIZE - offset;
}

bool pool_holds(const void *start, size_t size)
{
	return within(pool.inside, pool.nr_inside, start, size) ||
	       within(pool.spilled, pool.nr_chunks - pool.nr_inside, start, size);
}
