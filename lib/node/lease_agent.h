/* SPDX-License-Identifier: MIT */
/* What the driver shares with the lease's agent, which lives under the rules of agent.h. */
#ifndef NODE_LEASE_AGENT_H
#define NODE_LEASE_AGENT_H

#include <stdatomic.h>

#include "net/pulse.h"
#include "node/kernel.h"

#define PULSES_A_LEASE 8
#define LEASE_TARGETS_MAX 8192

struct lease_aim {
	uint64_t node, lease_ns;
	size_t count;
	struct endpoint targets[LEASE_TARGETS_MAX];
};

struct lease_board {
	struct net_key key;
	int driver_stat;	  /* the driver's /proc/self/stat, or -1 */
	_Atomic uint64_t stepped; /* when the driver last showed life */
	struct filch_epoch epoch; /* only for the kernel to report */
	uint64_t serial;	  /* of the last datagram. It is here to outlast an agent */

	/*
	 * aims[version % 2] is in force, and the driver writes only the other. So a driver that
	 * stalls in the middle holds nothing up. A byte on the socket announces a new version.
	 */
	_Atomic uint64_t version;
	struct lease_aim aims[2];
};

/* In the agent. @board is a struct lease_board. */
void lease_prepare(const void *board);
void lease_serve(const void *board, int socket);

/*
 * In the agent: let go of the driver's large private memory, and lock the rest where that is
 * allowed. What lies near the @count addresses in @needed stays, and is locked first.
 */
void lease_shed_memory(const uintptr_t *needed, size_t count);

#endif
