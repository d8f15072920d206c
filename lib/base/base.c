// SPDX-License-Identifier: MIT
#include "base/base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define PREFIX "filch: "
#define LINE_MAX_BYTES 4096

/* Not dprintf(): another thread's fflush(NULL) or fork() can make that write twice. */
static void PRINTF(1, 0) vsay(const char *fmt, va_list ap)
{
	char line[LINE_MAX_BYTES];
	struct iovec parts[] = { { (char *)PREFIX, strlen(PREFIX) },
				 { line, 0 },
				 { (char *)"\n", 1 } };
	int saved = errno;

	vsnprintf(line, sizeof(line), fmt, ap);
	parts[1].iov_len = strlen(line);
	TEMP_FAILURE_RETRY(writev(STDERR_FILENO, parts, ARRAY_SIZE(parts)));
	errno = saved;
}

void say(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsay(fmt, ap);
	va_end(ap);
}

int refuse(int status, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsay(fmt, ap);
	va_end(ap);
	return status;
}

static void *must(void *memory)
{
	if (!memory)
		_exit(refuse(EX_OSERR, "out of memory"));
	return memory;
}

void *xalloc(size_t size)
{
	/* Not calloc(), which passes glibc's per-thread cache by. */
	void *memory = must(malloc(size ? size : 1));

	explicit_bzero(memory, size);
	return memory;
}

void *xrealloc(void *old, size_t size)
{
	return must(realloc(old, size ? size : 1));
}

void *xgrow(void *array, size_t count, size_t *room, size_t size)
{
	if (count < *room)
		return array;
	*room = 2 * *room + 1;
	return xrealloc(array, *room * size);
}

void *xmemdup(const void *data, size_t size)
{
	return memcpy(xrealloc(NULL, size), data, size);
}

char *xformat(const char *fmt, ...)
{
	char *text;
	va_list ap;

	va_start(ap, fmt);
	if (vasprintf(&text, fmt, ap) < 0)
		text = NULL;
	va_end(ap);
	return must(text);
}

uint64_t random_u64(void)
{
	uint64_t value;

	arc4random_buf(&value, sizeof(value));
	return value;
}
