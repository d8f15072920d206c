// SPDX-License-Identifier: MIT
/*
 * A broker keeps calling at the addresses of members that it has lost. If it finds another
 * cluster of the same job there, the smaller one fences itself and joins the larger.
 */
#include <string.h>
#include <sys/param.h>

#include "cluster/members.h"

#define MISSED_MAX 64
#define CALLS_A_LEASE 8
/* A fenced node that finds nobody for this many calls goes on alone. */
#define CALLS_IN_VAIN (2 * CALLS_A_LEASE)

static NODE_STATE struct {
	struct address missed[MISSED_MAX]; /* newest first */
	size_t count, next;
	uint64_t call_at;
	unsigned int calls;
} reunion;

struct endpoint endpoint_from(const struct peer *sender, struct endpoint at)
{
	if (at.node == sender->at.node)
		return sender->at;
	if (address_is_local(&at.address))
		memcpy(at.address.ip, sender->at.address.ip, sizeof(at.address.ip));
	return at;
}

void reunion_miss(const struct address *address, bool missing)
{
	size_t kept = 0;

	for (size_t i = 0; i < reunion.count; i++)
		if (!address_equal(&reunion.missed[i], address))
			reunion.missed[kept++] = reunion.missed[i];
	reunion.count = kept;
	if (!missing)
		return;
	reunion.count = MIN(kept + 1, MISSED_MAX);
	memmove(reunion.missed + 1, reunion.missed, (reunion.count - 1) * sizeof(*address));
	reunion.missed[0] = *address;
	reunion.next = 0;
}

void cluster_knock(const struct address *at)
{
	members_send_standing(&(struct endpoint){ 0, *at }, WIRE_JOIN, false);
}

void reunion_rejoin(const struct address *broker)
{
	struct address first = *broker;

	for (size_t i = MIN(roll.count, CALLS_A_LEASE); i--;)
		if (i != roll.rank)
			reunion_miss(&roll.list[i].address, true);
	reunion_miss(&first, true);
	reunion.call_at = reunion.calls = 0;
	cluster_fence();
}

void cluster_expire(void)
{
	/* Whichever member comes first, other than ourselves, is the broker by now. */
	if (cluster.standing == MEMBER)
		reunion_rejoin(&roll.list[is_broker() && roll.count > 1].address);
}

/* The other broker reckons the same, unless a size has changed meanwhile. */
static bool outranks_us(const struct wire_standing *other)
{
	if (other->size != roll.count)
		return other->size > roll.count;
	if (other->epoch.count != roll.epoch.count)
		return other->epoch.count > roll.epoch.count;
	return other->epoch.broker > roll.epoch.broker;
}

static void meet(struct peer *from, const struct wire_standing *other)
{
	struct wire_standing move = *other;

	/* Our count is stale if it includes the other broker, as after we were frozen. */
	if (roll_find(from->at.node)) {
		members_take_word(from->at.node, DIED);
		return;
	}
	if (!outranks_us(other)) {
		if (!other->is_reply)
			members_send_standing(&from->at, WIRE_PROBE, true);
		return;
	}
	move.head.kind = WIRE_STRANGER;
	move.broker = from->at;
	for (size_t i = 1; i < roll.count; i++)
		send_now(&roll.list[i], &move.head, NULL, 0);
	reunion_rejoin(&from->at.address);
}

static void follow_sign(struct peer *from, const struct wire_standing *sign)
{
	struct endpoint broker = endpoint_from(from, sign->broker);

	/* A sign that points to a sign is not followed: each is called at again in time. */
	if (sign->is_reply || broker.node == cluster.self.node)
		return;
	if (!roll.count)
		members_send_standing(&broker, WIRE_JOIN, true);
	else if (is_broker() && !roll_find(broker.node))
		members_send_standing(&broker, WIRE_PROBE, false);
}

void reunion_receive(struct peer *from, const struct wire_standing *message)
{
	enum wire_kind kind = message->head.kind;

	if (cluster.standing >= LEAVING ||
	    (cluster.standing != OUTSIDE && message->key && message->key != cluster.rules.key))
		return;
	if (kind == WIRE_SIGN)
		follow_sign(from, message);
	else if (is_broker() && kind == WIRE_JOIN)
		members_admit(&from->at);
	else if (is_broker())
		meet(from, message);
	else if (roll.count)
		members_send_standing(&from->at, WIRE_SIGN, message->is_reply);
}

uint64_t reunion_step(void)
{
	bool fenced = cluster.standing == FENCED;

	if (!fenced && (cluster.standing != MEMBER || !is_broker() || !reunion.count))
		return NEVER_NS;
	if (cluster.now < reunion.call_at)
		return reunion.call_at;
	if (fenced && (!reunion.count || reunion.calls++ == CALLS_IN_VAIN)) {
		members_found();
		return cluster.now;
	}
	members_send_standing(
		&(struct endpoint){ 0, reunion.missed[reunion.next++ % reunion.count] },
		fenced ? WIRE_JOIN : WIRE_PROBE, false);
	return reunion.call_at = cluster.now + cluster.rules.lease_ns / CALLS_A_LEASE;
}
