/* SPDX-License-Identifier: MIT */
/* Between this node's workers and the cluster: the driver steals for other nodes, and offers their
 * tasks. */
#ifndef NODE_DOCK_H
#define NODE_DOCK_H

#include "cluster/cluster.h"

/* Before any fork. Returns 0, or an exit status after saying why. */
int dock_open(void);
/* With no worker alive: forget all that is offered. */
void dock_clear(void);

/* These are as in struct cluster_host. */
void dock_add(const struct cargo *cargo);
bool dock_take(struct cargo *cargo);
void dock_want(bool wanted);
uint64_t dock_hungry_from(void);

/* Offer what waits. Returns when to call again at the latest. */
uint64_t dock_step(void);

#endif
