/* SPDX-License-Identifier: MIT */
/* Reading JOB_STATUS back. Each call takes NULL for a status. */
#ifndef JOB_STATUS_H
#define JOB_STATUS_H

#include <jansson.h>

#include "job/job.h"

/* The status in @dir, to be released, or NULL. */
json_t *status_read(int dir);

bool status_is(const json_t *status, enum job_state state);
bool status_is_protected(const json_t *status);

/* Whether its node was placing replicas. */
bool status_has_stores(const json_t *status);

/* The cluster that its node was in, or 0. */
uint64_t status_start(const json_t *status);

void status_add_counts(json_t *counts, const json_t *status);

#endif
