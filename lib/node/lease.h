/* SPDX-License-Identifier: MIT */
/*
 * The agent that renews this node's lease, by datagrams. It is a small process of its own, so
 * that neither a dead disk nor a driver that forks or swaps holds it up.
 */
#ifndef NODE_LEASE_H
#define NODE_LEASE_H

#include <sys/types.h>

#include "base/address.h"

/* After net_open(). Returns 0, or an exit status after saying why. */
int lease_start(void);

/* From now on tell these nodes, several times in each @lease_ns, that @node lives. */
void lease_aim(uint64_t node, const struct endpoint *targets, size_t count, uint64_t lease_ns);

/*
 * Called often while the driver serves its links. It restarts a dead agent. The agent falls
 * silent while the driver is stopped, or has not called for a long time.
 */
void lease_step(uint64_t now);

/*
 * With the kernel module, the lease is held there too. Call this after lease_aim() and with each
 * lease_step(). Returns false if it has run out: the workers are dead, and the node needs a new id.
 */
bool lease_hold(uint64_t now, uint64_t epoch, uint64_t broker);
/* The kernel has reported a fence, perhaps an old one: have the next lease_hold() ask. */
void lease_doubt(void);
/* Have the kernel end the workers now. */
void lease_forfeit(void);

pid_t lease_agent(void);
void lease_stop(void);

/* In a worker: close what belongs to the driver. */
void lease_detach(void);

#endif
