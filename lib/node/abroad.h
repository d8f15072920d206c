/* SPDX-License-Identifier: MIT */
/* This node's way into a cluster. All of it is called by main, between life_enter() and
 * main_leave(). */
#ifndef NODE_ABROAD_H
#define NODE_ABROAD_H

#include <poll.h>

#include "net/net.h"

#define CHARTER_MAX (128 * KIB)

/*
 * Open the port. Of @setup, the caller fills listen, secret, terms and events.judge; listen gets
 * the port. Returns 0, or an exit status after saying why.
 */
int abroad_open(struct net_setup *setup);

enum admission {
	ADMITTED,
	NOBODY_THERE,
	TURNED_AWAY
};

/*
 * Ask at each of @seeds once, for at most @limit_ns in all. *@why, to be freed, is the cause
 * unless we are admitted. May be repeated.
 */
enum admission abroad_join(const struct address *seeds, size_t count, uint64_t limit_ns,
			   char **why);

/* Be the first node. Every node that joins gets @charter, and the lease and policies of node.opt.
 */
void abroad_found(uint64_t job_key, const void *charter, size_t size);

/* Once admitted. */
const void *abroad_charter(size_t *size);

/* The job folder is open and loaded: take part. */
void abroad_ready(void);

/* The members, oldest first. The first is the broker and the lead; its address may be a wildcard.
 */
const struct endpoint *abroad_members(size_t *count);
uint64_t abroad_self(void);

/* Have every node that gets facts from us get this note first, through venue_note(). */
void abroad_share(const void *note, size_t size);

/* The driver's lock, which the links' thread holds while it works. Calls nest. */
void abroad_lock(void);
void abroad_unlock(void);
/* At exit: take it, and let none of the program's other threads have it again. */
void abroad_seize(void);

/* Let go of it, and sleep until that thread has news, or as ppoll(). @fds[0] is filled in. */
void abroad_poll(struct pollfd *fds, nfds_t count, uint64_t limit_ns);
/* For at most a tick. */
void abroad_wait(void);

/* Renew the lease, or find that the kernel has fenced this node. */
void abroad_hold_lease(void);

/* In a worker: close what belongs to the driver. */
void abroad_detach(void);

#endif
