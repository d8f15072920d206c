/* SPDX-License-Identifier: MIT */
/*
 * Inputs and outputs across a cluster. Results travel, so each node's table must have every file
 * that any node has used. A node that has only heard of a file compares it when it reads it.
 */
#ifndef JOB_HEARSAY_H
#define JOB_HEARSAY_H

#include "job/job.h"

/* Pass what this node has seen or heard since the last call to @tell, in order. Cheap. */
void hearsay_tell(void (*tell)(const void *note, size_t size));

/* The same for all so far, which hearsay_tell() will still pass. */
void hearsay_recite(void (*tell)(const void *note, size_t size));

/*
 * Take another node's note. Unless @founded is 0, also compare the file if it is here; one that
 * was only named, and has changed since that time of day, may be the cluster's output. Returns 0,
 * or an exit status after saying which file differs.
 */
int hearsay_take(const void *note, size_t size, uint64_t founded);

#endif
