// SPDX-License-Identifier: MIT
/* A job to which any pool looks as if it were on DAX. tests/replicas/guests.c has a real one. */
#include <filch.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "harness/marks.h"

void *mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (flags & MAP_SYNC)
		flags = (flags & ~(MAP_SYNC | MAP_SHARED_VALIDATE)) | MAP_SHARED;
	return (void *)syscall(SYS_mmap, start, size, protection, flags, fd, offset);
}

FILCH_TASK(int, answer)
{
	mark("answer");
	return 42;
}

int main(void)
{
	printf("%d\n", filch_run(answer));
}
