// SPDX-License-Identifier: MIT
/*
 * The lease's agent starts as a copy of the driver. Left so, it would keep the old contents of
 * every page that the driver writes later, and look as large to the OOM killer.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "node/lease_agent.h"

/* This much stays at the ends of a mapping, where a library's variables may have merged with it. */
#define MARGIN MIB

#define LOCKED_MAX (4 * MIB)

struct mapping {
	uintptr_t start, end;
	bool anonymous; /* and private, and writable */
};

struct needs {
	const uintptr_t *at;
	size_t count;
};

static void lock(uintptr_t start, uintptr_t end)
{
	/* On fault, since locking a writable page outright would copy it. */
	mlock2((void *)start, end - start, MLOCK_ONFAULT);
}

static void shed(uintptr_t start, uintptr_t end, const struct needs *needs)
{
	while (start < end) {
		uintptr_t stop = end, resume = end;

		for (size_t i = 0; i < needs->count; i++) {
			uintptr_t block = needs->at[i] / MARGIN * MARGIN;

			if (block + 2 * MARGIN > start && block < stop + MARGIN) {
				stop = MAX(block, MARGIN) - MARGIN;
				resume = block + 2 * MARGIN;
			}
		}
		/* Not munmap(): a sanitizer's shadow must still read as zeros. */
		if (stop > start)
			madvise((void *)start, stop - start, MADV_DONTNEED);
		start = resume;
	}
}

static void shed_or_lock(const struct mapping *map, const struct needs *needs)
{
	const uintptr_t page = (uintptr_t)getpagesize();

	if (map->anonymous)
		shed(map->start + MARGIN, MAX(map->end, MARGIN) - MARGIN, needs);
	for (size_t i = 0; i < needs->count; i++) {
		uintptr_t at = needs->at[i] / page * page;

		if (at >= map->start && at < map->end)
			lock(at - MIN(at - map->start, MARGIN), MIN(map->end, at + MARGIN));
	}
}

static void lock_if_small(const struct mapping *map, const struct needs *needs)
{
	(void)needs;
	if (map->end - map->start <= LOCKED_MAX)
		lock(map->start, map->end);
}

/* A line starts "START-END rw-p OFFSET 00:00 0 " if it is of private, anonymous memory. */
static struct mapping parse(const char *line)
{
	struct mapping map;
	char *rest;

	map.start = strtoul(line, &rest, 16);
	map.end = strtoul(rest + 1, &rest, 16);
	map.anonymous = !strncmp(rest, " rw-p ", 6) && strstr(rest, " 00:00 0 ");
	return map;
}

static void for_each_mapping(void (*visit)(const struct mapping *, const struct needs *),
			     const struct needs *needs)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY);
	char chunk[4 * KIB], line[80];
	size_t length = 0;
	ssize_t size;

	/* Not read(), whose stand-in may look up a symbol, under the loader's lock. */
	while ((size = syscall(SYS_read, fd, chunk, sizeof(chunk))) > 0) {
		for (ssize_t i = 0; i < size; i++) {
			if (chunk[i] == '\n') {
				struct mapping map;

				line[length] = '\0';
				length = 0;
				map = parse(line);
				visit(&map, needs);
			} else if (length < sizeof(line) - 1) {
				line[length++] = chunk[i];
			}
		}
	}
	close(fd);
}

void lease_shed_memory(const uintptr_t *needed, size_t count)
{
	const struct needs needs = { needed, count };

	for_each_mapping(shed_or_lock, &needs);
	for_each_mapping(lock_if_small, &needs);
}
