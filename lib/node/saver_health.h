/* SPDX-License-Identifier: MIT */
/* Whether the store protects the job. Each change is said once. There is no clock here. */
#ifndef NODE_SAVER_HEALTH_H
#define NODE_SAVER_HEALTH_H

#include "base/base.h"

/* Positions count the bytes of the stream to the agent. */
struct health {
	const char *path;  /* NULL to say nothing */
	uint64_t stall_ns; /* how long a commit may take */
	bool protected;
	const char *what, *why; /* of the last loss */
	uint64_t needed;	/* the position after the last order to store something */
	uint64_t durable;	/* the position that the agent last reported */
	uint64_t sound_at;	/* with this much durable, the store lacks nothing old */
	uint64_t waited;	/* for the agent, since its last report */
	uint64_t checked_at;
};

/* @what went wrong, because of @why. */
void health_lose(struct health *health, const char *what, const char *why);

/* The store may lack anything, until the copy that starts now is whole and durable. */
void health_doubt(struct health *health);
void health_copied(struct health *health);

/* The agent has committed up to @position. Returns whether the store is sound. */
bool health_commit(struct health *health, uint64_t position);

/* Notice an agent that owes a report for too long. */
void health_check(struct health *health, uint64_t now);
bool health_stalled(const struct health *health);

#endif
