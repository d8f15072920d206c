/* SPDX-License-Identifier: MIT */
/*
 * The members, oldest first. The first is the broker: it lets nodes in, holds their leases, and
 * announces each change. Leases decide when to recover, never what is safe: if two nodes both
 * think that they are the broker, two clusters compute the same facts until they meet.
 */
#ifndef CLUSTER_MEMBERS_H
#define CLUSTER_MEMBERS_H

#include "cluster/peer.h"

struct member {
	struct endpoint at;
	uint64_t heard_at;
	bool doubted; /* its link broke, and it has not spoken since */
};

/* roll.c: the list. */
struct roll {
	struct endpoint *list;
	size_t count, room, rank; /* our own place */
	struct epoch epoch;
};

extern struct roll roll;

struct member *roll_find(uint64_t node);
void roll_add(const struct endpoint *at);
/* Tells the other protocols. */
void roll_remove(uint64_t node, enum fate fate);
void roll_clear(void);
/* The member that answers for @node: itself, its heir if it is gone, or 0 if nobody does. */
uint64_t roll_heir(uint64_t node);
void roll_expire(void);

static inline bool is_broker(void)
{
	return roll.count && !roll.rank;
}

/* Our link to the broker; NULL if we are the broker, or have none. */
struct peer *broker_peer(void);

/* members.c: leases, announcements and takeovers. */
void members_receive(struct peer *from, const struct message *message);
void members_broke(uint64_t node);
/* A member says itself that it is gone. */
void members_take_word(uint64_t node, enum fate fate);
uint64_t members_step(void);
void members_admit(const struct endpoint *at);
void members_send_standing(const struct endpoint *to, enum wire_kind kind, bool is_reply);
/* Be a cluster of one. */
void members_found(void);

/* reunion.c: getting in, and getting back in. */
void reunion_receive(struct peer *from, const struct wire_standing *message);
uint64_t reunion_step(void);
/* A member at @address may still live, in a cluster of its own; or it is back. */
void reunion_miss(const struct address *address, bool missing);
/* We were declared dead: fence ourselves, and ask at @broker under a new id. */
void reunion_rejoin(const struct address *broker);
/* @at, as @sender wrote it, in a form that is of use here. */
struct endpoint endpoint_from(const struct peer *sender, struct endpoint at);

#endif
