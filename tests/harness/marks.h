/* SPDX-License-Identifier: MIT */
/*
 * How a program's tasks talk to the test that runs it: through files in the current folder,
 * which no kill or rollback takes back. Valid C and C++, with nothing to link.
 */
#ifndef TESTS_HARNESS_MARKS_H
#define TESTS_HARNESS_MARKS_H

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKS "marks"
/* While this file exists, a program dawdles for longer than any test waits. */
#define SLOW "slow"

/* End the process unless @cond holds. In a task that is a crash, and the run fails. */
#define expect(cond)        \
	((cond) ? (void)0 : \
		  (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #cond), abort()))

/* Record that this line ran, as "<NAME>PID". */
__attribute__((format(printf, 1, 2))) static inline void mark(const char *fmt, ...)
{
	int fd = open(MARKS, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	char name[100];
	va_list args;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
	expect(dprintf(fd, "<%s>%d\n", name, getpid()) > 0);
	close(fd);
}

static inline bool flag_is_up(const char *name)
{
	return !access(name, F_OK);
}

/* Returns whether this call was the first to raise it. */
static inline bool flag_raise(const char *name)
{
	return !mkdir(name, 0755);
}

static inline void flag_lower(const char *name)
{
	rmdir(name);
}

/* A gate: to the runtime, a long leaf in a system call. */
static inline void flag_await(const char *name)
{
	while (!flag_is_up(name))
		usleep(1000);
}

/* Kill the worker, the first time only. */
static inline void die_once(const char *name)
{
	if (flag_raise(name))
		raise(SIGKILL);
}

/* Whether the program's first argument is @name. */
#define mode_is(name) (argc > 1 && !strcmp(argv[1], name))

#endif
