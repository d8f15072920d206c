/* SPDX-License-Identifier: MIT */
#ifndef EXAMPLES_NUMBER_H
#define EXAMPLES_NUMBER_H

#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

/* The program's one argument, a number from @least to @most. Anything else ends the program. */
static inline int number_argument(int argc, char **argv, int least, int most)
{
	char *end;
	long n;

	if (argc != 2) {
		fprintf(stderr, "usage: %s N, with N from %d to %d\n", argv[0], least, most);
		exit(EX_USAGE);
	}
	n = strtol(argv[1], &end, 10);
	if (end == argv[1] || *end || n < least || n > most) {
		fprintf(stderr, "%s: '%s' is not a number from %d to %d\n", argv[0], argv[1], least,
			most);
		exit(EX_USAGE);
	}
	return (int)n;
}

#endif
