/* SPDX-License-Identifier: MIT */
/* What all nodes of a cluster must have in common. */
#ifndef JOB_TERMS_H
#define JOB_TERMS_H

#include "base/id.h"

/* It travels as it is. Any other version of filch must keep the first member. */
struct terms {
	char version[32];
	struct id build, arguments;
	char words[400]; /* the start of the arguments, for a message */
};

const struct terms *terms_own(void);

/* NULL if the @size bytes at @theirs are our terms, else how they differ, to be freed. */
char *terms_judge(const void *theirs, size_t size);

#endif
