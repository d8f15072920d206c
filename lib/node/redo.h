/* SPDX-License-Identifier: MIT */
/* Which stored results still count after --accept-build and --redo. */
#ifndef NODE_REDO_H
#define NODE_REDO_H

#include <filch/hot.h>

#include "job/job.h"

/*
 * The tasks that @task may start, directly or not, and itself: a Bloom filter, so that two
 * such sets are joined by OR. A filch_run() inside a task is not in it.
 */
struct id redo_uses(const struct filch__task *task);

/* After job_open(), before the store is loaded. Returns 0, or an exit status after saying why. */
int redo_open(const struct job *job, const struct options *opt);

/* In its place, on a node that joins: follow the manifest's @tasks of the first node. */
void redo_adopt(const struct json_t *tasks);

/* Whether @tasks came of @older by later starts, and so can judge the results of those. */
bool redo_descends(const struct json_t *tasks, const struct json_t *older);

/* What to stamp on the results of this start. 0 without a job folder or a cluster. */
uint32_t redo_epoch(void);

/* Whether a stored result of @epoch, which may have used the tasks @uses, must be dropped. */
bool redo_drops(struct id uses, uint32_t epoch);

#endif
