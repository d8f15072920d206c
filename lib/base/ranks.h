/* SPDX-License-Identifier: MIT */
/* What srun or mpirun, having started this process, tells of the others that it started. */
#ifndef BASE_RANKS_H
#define BASE_RANKS_H

#include "base/base.h"

/* Without a launcher, and in a program that a filch program started, we are all alone. */
struct ranks {
	unsigned int all, here; /* in this launch, and of those on this machine */
	unsigned int own;	/* our number among all */
	unsigned int cores;	/* that those here have between them; 0 if it does not say */
	uint64_t launch;     /* the same in all of them, and in no others; 0 if it does not say */
	uint64_t allocation; /* Slurm's job, which keeps its number when it is requeued; or 0 */
};

/* The first call, before main, marks the environment for the programs that this one starts. */
const struct ranks *ranks(void);

/* Take the mark back: the program to be executed is the rank. */
void ranks_pass_on(void);

#endif
