/* SPDX-License-Identifier: MIT */
/* Making one folder of a cluster's many, when the job has finished. */
#ifndef JOB_SETTLE_H
#define JOB_SETTLE_H

#include "job/job.h"

/*
 * For a node of the cluster @start that has finished, and has made its store at @own durable: let
 * go of @job. Whichever node is last leaves the folder at @top with a whole store and the summed
 * counts, and without annexes. It does its best in silence: what stays is loaded by the next start.
 */
void job_settle(struct job *job, const char *top, const char *own, uint64_t start);

#endif
