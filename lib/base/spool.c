// SPDX-License-Identifier: MIT
#include "base/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fd.h"

#define BLOCKS_IN_MEMORY 8

static struct {
	char **blocks; /* NULL for one that is in the file */
	size_t count, used;
	int fd;
} spool = { .fd = -1 };

/* A block that the file does not take stays in memory. */
static void write_out(size_t block)
{
	const char *folder = getenv("TMPDIR");
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	if (spool.fd < 0)
		spool.fd = fd_set_aside(
			open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
	if ((block + 1) * SPOOL_BLOCK > limit.rlim_cur ||
	    pwrite(spool.fd, spool.blocks[block], spool.used, (off_t)(block * SPOOL_BLOCK)) !=
		    (ssize_t)spool.used)
		return;
	free(spool.blocks[block]);
	spool.blocks[block] = NULL;
}

uint64_t spool_put(const void *data, size_t size)
{
	if (!spool.count || spool.used + size > SPOOL_BLOCK) {
		if (spool.count > BLOCKS_IN_MEMORY)
			write_out(spool.count - 1);
		spool.blocks = xrealloc(spool.blocks, (spool.count + 1) * sizeof(*spool.blocks));
		spool.blocks[spool.count++] = xrealloc(NULL, SPOOL_BLOCK);
		spool.used = 0;
	}
	memcpy(spool.blocks[spool.count - 1] + spool.used, data, size);
	spool.used += size;
	return (spool.count - 1) * SPOOL_BLOCK + spool.used - size;
}

void spool_get(uint64_t where, void *data, size_t size)
{
	const char *block = spool.blocks[where / SPOOL_BLOCK];

	if (block)
		memcpy(data, block + where % SPOOL_BLOCK, size);
	else if (pread(spool.fd, data, size, (off_t)where) != (ssize_t)size)
		_exit(refuse(EX_IOERR, "cannot read the output back from its temporary file: %m"));
}

void spool_clear(void)
{
	while (spool.count)
		free(spool.blocks[--spool.count]);
	if (spool.fd >= 0)
		close(spool.fd);
	spool.fd = -1;
}
