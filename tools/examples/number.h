/* SPDX-License-Identifier: MIT */
#ifndef EXAMPLES_NUMBER_H
#define EXAMPLES_NUMBER_H

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

/* The argument @text as a number from @least to @most. Anything else ends the program. */
static inline long number_between(const char *text, long least, long most)
{
	char *end;
	long n;

	errno = 0;
	n = strtol(text, &end, 10);
	if (errno || end == text || *end || n < least || n > most)
		errx(EX_USAGE, "'%s' is not a number from %ld to %ld", text, least, most);
	return n;
}

/* The same for a program's one argument. */
static inline int number_argument(int argc, char **argv, int least, int most)
{
	if (argc != 2) {
		fprintf(stderr, "usage: %s N, with N from %d to %d\n", argv[0], least, most);
		exit(EX_USAGE);
	}
	return (int)number_between(argv[1], least, most);
}

#endif
