/* SPDX-License-Identifier: MIT */
/* filch.ko, where it is loaded. Without it, all of these do nothing. None allocates unless it says
 * so. */
#ifndef NODE_KERNEL_H
#define NODE_KERNEL_H

#include <linux/filch.h>

#include "base/address.h"

/* Before any fork or agent. */
void kernel_open(void);
/* To poll, and for an agent to keep; or -1. */
int kernel_fd(void);

/* In a new worker: have its death reported under @who, and let go of the device. */
void kernel_enlist(uint32_t who);

/* Take the next event, if there is one. */
bool kernel_event(struct filch_event *event);

/* Arm the lease of @node, which is new, and so lift a fence; or else do without the module. */
void kernel_join(uint64_t node, struct filch_epoch epoch, uint64_t ns);
/* Returns false if it has run out, and the workers are dead. */
bool kernel_renew(uint64_t node, struct filch_epoch epoch, uint64_t ns);
void kernel_fence(uint64_t node, struct filch_epoch epoch);

/* Have @datagram sent from the UDP @socket to @peers if this machine goes down. It allocates. */
void kernel_gasp(const void *datagram, size_t size, int socket, const struct endpoint *peers,
		 size_t count);

#endif
