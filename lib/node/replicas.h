/* SPDX-License-Identifier: MIT */
/* Which stores this node's facts go to: placement, applied as stores are lost and return. */
#ifndef NODE_REPLICAS_H
#define NODE_REPLICAS_H

#include "node/saver.h"
#include "store/placement.h"

/* An area that an earlier start left, and whose facts are in the table now. */
struct old_area {
	struct site site;
	uint64_t id;
};

/*
 * After loading: start saving, to node.opt.stores, or else to the job folder if there is one; to
 * other nodes' stores; and to @pool unless it is NULL. The @old areas, which must stay valid, are
 * retired once the replicas are whole. Returns 0, or an exit status after saying why.
 */
int replicas_start(const struct site *pool, const struct old_area *old, size_t count);

/* For the status: those that hold our facts, or have been lost. Good until the next step. */
const struct store_status *replicas_status(size_t *count, double *reliability);

#endif
