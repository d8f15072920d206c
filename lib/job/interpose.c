// SPDX-License-Identifier: MIT
/*
 * Stand-ins for the calls by which programs, libstdc++ and libgfortran reach files. Each
 * passes the call on unchanged. Nothing else is in this file, so that a program which links
 * the library's objects one by one can leave it out.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/next.h"
#include "job/inputs.h"

/* glibc declares these for fortified programs only. */
int __open_2(const char *name, int flags);
int __open64_2(const char *name, int flags);
int __openat_2(int dir, const char *name, int flags);
int __openat64_2(int dir, const char *name, int flags);
ssize_t __read_chk(int fd, void *to, size_t size, size_t room);

/* When a call begins, or 0 if it is not to be watched. */
static uint64_t begin(void)
{
	return watching() ? now_ns() : 0;
}

static int opened(uint64_t before, int dir, const char *name, int flags, int fd)
{
	if (before)
		watch_open(dir, name, flags, fd, before);
	return fd;
}

static bool has_mode(int flags)
{
	return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

#define MODE_AFTER(flags)                            \
	({                                           \
		mode_t mode_ = 0;                    \
		va_list ap_;                         \
		va_start(ap_, flags);                \
		if (has_mode(flags))                 \
			mode_ = va_arg(ap_, mode_t); \
		va_end(ap_);                         \
		mode_;                               \
	})

#define OPENER(function, parameters, dir, flags, ...)                                 \
	EXPORT int function parameters                                                \
	{                                                                             \
		uint64_t before = begin();                                            \
                                                                                      \
		return opened(before, dir, name, flags, NEXT(function)(__VA_ARGS__)); \
	}

OPENER(open, (const char *name, int flags, ...), AT_FDCWD, flags, name, flags, MODE_AFTER(flags))
OPENER(open64, (const char *name, int flags, ...), AT_FDCWD, flags, name, flags, MODE_AFTER(flags))
OPENER(openat, (int dir, const char *name, int flags, ...), dir, flags, dir, name, flags,
       MODE_AFTER(flags))
OPENER(openat64, (int dir, const char *name, int flags, ...), dir, flags, dir, name, flags,
       MODE_AFTER(flags))
OPENER(__open_2, (const char *name, int flags), AT_FDCWD, flags, name, flags)
OPENER(__open64_2, (const char *name, int flags), AT_FDCWD, flags, name, flags)
OPENER(__openat_2, (int dir, const char *name, int flags), dir, flags, dir, name, flags)
OPENER(__openat64_2, (int dir, const char *name, int flags), dir, flags, dir, name, flags)
OPENER(creat, (const char *name, mode_t mode), AT_FDCWD, O_WRONLY, name, mode)
OPENER(creat64, (const char *name, mode_t mode), AT_FDCWD, O_WRONLY, name, mode)

static int flags_of(const char *mode)
{
	int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;

	return access | (*mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT : 0);
}

static FILE *fopened(uint64_t before, const char *name, const char *mode, FILE *file)
{
	if (before && name)
		watch_open(AT_FDCWD, name, flags_of(mode), file ? fileno(file) : -1, before);
	return file;
}

#define FOPENER(function)                                                       \
	EXPORT FILE *function(const char *name, const char *mode)               \
	{                                                                       \
		uint64_t before = begin();                                      \
                                                                                \
		return fopened(before, name, mode, NEXT(function)(name, mode)); \
	}

FOPENER(fopen)
FOPENER(fopen64)

#define REOPENER(function)                                                            \
	EXPORT FILE *function(const char *name, const char *mode, FILE *file)         \
	{                                                                             \
		uint64_t before = begin();                                            \
                                                                                      \
		if (before && file == stdin)                                          \
			stdin_check();                                                \
		return fopened(before, name, mode, NEXT(function)(name, mode, file)); \
	}

REOPENER(freopen)
REOPENER(freopen64)

#define TEMPORARY(function, parameters, ...)           \
	EXPORT int function parameters                 \
	{                                              \
		uint64_t before = begin();             \
		int fd = NEXT(function)(__VA_ARGS__);  \
                                                       \
		if (before && fd >= 0)                 \
			watch_temporary(name, before); \
		return fd;                             \
	}

TEMPORARY(mkstemp, (char *name), name)
TEMPORARY(mkstemp64, (char *name), name)
TEMPORARY(mkostemp, (char *name, int flags), name, flags)
TEMPORARY(mkostemp64, (char *name, int flags), name, flags)
TEMPORARY(mkstemps, (char *name, int suffix), name, suffix)
TEMPORARY(mkstemps64, (char *name, int suffix), name, suffix)
TEMPORARY(mkostemps, (char *name, int suffix, int flags), name, suffix, flags)
TEMPORARY(mkostemps64, (char *name, int suffix, int flags), name, suffix, flags)

EXPORT int rename(const char *from, const char *to)
{
	uint64_t before = begin();
	int failed = NEXT(rename)(from, to);

	if (before && !failed)
		watch_rename(AT_FDCWD, from, AT_FDCWD, to, before);
	return failed;
}

EXPORT int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	uint64_t before = begin();
	int failed = NEXT(renameat)(from_dir, from, to_dir, to);

	if (before && !failed)
		watch_rename(from_dir, from, to_dir, to, before);
	return failed;
}

static void reading(int fd)
{
	if (fd == STDIN_FILENO && watching())
		stdin_read();
}

EXPORT ssize_t read(int fd, void *to, size_t size)
{
	reading(fd);
	return NEXT(read)(fd, to, size);
}

EXPORT ssize_t __read_chk(int fd, void *to, size_t size, size_t room)
{
	reading(fd);
	return NEXT(__read_chk)(fd, to, size, room);
}

EXPORT FILE *fdopen(int fd, const char *mode)
{
	reading(fd);
	return NEXT(fdopen)(fd, mode);
}

/* Closing stdin wipes out the sign that it was read. */
EXPORT int fclose(FILE *file)
{
	if (file == stdin && watching())
		stdin_check();
	return NEXT(fclose)(file);
}
