// SPDX-License-Identifier: MIT
#include "cluster/members.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ROUNDS_A_LEASE 4
/* A newcomer sends no pulse until it has its view, which TCP may have to send several times. */
#define LEASES_OF_GRACE 3
/* Joins are announced together. A death is announced at once. */
#define JOINS_GAP_NS (10 * MSEC)

static NODE_STATE struct {
	struct change *changes; /* not yet announced */
	size_t count, room;
	uint64_t announce_at, round_at;
	/* How many of the oldest we listen for. It doubles while all of those are silent. */
	size_t watched, listened;
} members;

const struct endpoint *cluster_watchers(size_t *count)
{
	*count = is_broker() ? roll.count - 1 : MIN(members.watched, roll.rank);
	return roll.list + is_broker();
}

static void signal_to(const struct endpoint *to, enum wire_kind kind)
{
	send_now(to, &(struct message)HEAD(kind, struct message), NULL, 0);
}

void members_send_standing(const struct endpoint *to, enum wire_kind kind, bool is_reply)
{
	struct wire_standing standing = {
		.head = HEAD(kind, standing),
		.key = cluster.rules.key,
		.size = roll.count,
		.epoch = roll.epoch,
		.broker = roll.count ? roll.list[0] : cluster.self,
		.is_reply = is_reply,
	};

	send_now(to, &standing.head, NULL, 0);
}

static void send_view(const struct endpoint *to)
{
	size_t size = roll.count * sizeof(*roll.list);
	struct wire_view view = { { WIRE_VIEW, sizeof(view) + size }, cluster.rules, roll.epoch };

	send_now(to, &view.head, roll.list, size);
}

static void announce(void)
{
	size_t size = members.count * sizeof(*members.changes);

	for (size_t i = 1; i < roll.count; i++)
		send_now(&roll.list[i],
			 &(struct message){ WIRE_CHANGES, sizeof(struct message) + size },
			 members.changes, size);
	members.count = 0;
	members.announce_at = cluster.now + JOINS_GAP_NS;
}

static void note_change(const struct endpoint *at, enum fate fate)
{
	/* All are about to go, and would each be told of all the others. */
	if (cluster.ended)
		return;
	members.changes =
		xgrow(members.changes, members.count, &members.room, sizeof(struct change));
	members.changes[members.count++] = (struct change){ *at, fate };
	if (fate != JOINED)
		members.announce_at = 0;
	if (members.count == MEMBERS_MAX)
		announce();
}

void members_admit(const struct endpoint *at)
{
	struct message charter = { WIRE_CHARTER, sizeof(charter) + cluster.charter_size };

	if (!roll_find(at->node)) {
		if (roll.count == MEMBERS_MAX)
			return;
		roll_add(at);
		note_change(at, JOINED);
	}
	roll_find(at->node)->heard_at = cluster.now + LEASES_OF_GRACE * cluster.rules.lease_ns;
	send_now(at, &charter, cluster.charter, cluster.charter_size);
	send_view(at);
}

static void take_over(void)
{
	roll.epoch = (struct epoch){ roll.epoch.count + 1, cluster.self.node };
	members.count = 0;
	for (size_t i = 1; i < roll.count; i++) {
		roll_find(roll.list[i].node)->heard_at = cluster.now;
		send_view(&roll.list[i]);
	}
	cluster_new_broker();
}

void members_found(void)
{
	roll_add(&cluster.self);
	cluster.standing = MEMBER;
	take_over();
}

/* Start the leases of those that we have only now begun to listen for. */
static void listen_for(size_t watched)
{
	members.watched = watched;
	for (; members.listened < MIN(watched, roll.rank); members.listened++) {
		roll_find(roll.list[members.listened].node)->heard_at = cluster.now;
		signal_to(&roll.list[members.listened], WIRE_PING);
	}
}

/* Only elders are. The broker has none, and nor has a fenced node, whose list is stale. */
static bool is_watched(uint64_t node)
{
	for (size_t i = 0; i < MIN(members.listened, roll.rank); i++)
		if (roll.list[i].node == node)
			return true;
	return false;
}

/* On our own judgement: as the broker, or of one that comes before us. */
static void give_up_on(uint64_t node, enum fate fate)
{
	if (fate == DIED && roll.rank <= 1)
		cluster.host->lost(&roll_find(node)->at, roll.count - 1);
	if (is_broker()) {
		note_change(&roll_find(node)->at, fate);
		roll_remove(node, fate);
		return;
	}
	members.listened--;
	roll_remove(node, fate);
	if (is_broker())
		take_over();
	else
		listen_for(members.watched);
}

/* One reset is no death: but a node that refuses the next call as well is gone. */
void members_broke(uint64_t node)
{
	struct member *member = roll_find(node);

	if (!member || !(is_broker() || is_watched(node)))
		return;
	if (member->doubted) {
		give_up_on(node, cluster.ended ? LEFT : DIED);
		return;
	}
	member->doubted = true;
	if (is_broker())
		send_view(&member->at);
	else
		signal_to(&member->at, WIRE_PING);
}

static bool is_newer(struct epoch a, struct epoch b)
{
	return a.count != b.count ? a.count > b.count : a.broker > b.broker;
}

static void adopt(struct peer *from, const struct wire_view *view)
{
	size_t count = (view->head.size - sizeof(*view)) / sizeof(*view->members);
	struct idmap listed = { 0 };

	for (size_t i = 0; i < count; i++)
		idmap_put(&listed, node_key(view->members[i].node), &listed);
	/* The youngest first: each one's heir is then a node that stays. */
	for (size_t i = roll.count; i--;)
		if (!idmap_get(&listed, node_key(roll.list[i].node)))
			roll_remove(roll.list[i].node, DIED);
	idmap_clear(&listed);
	roll_clear();
	for (size_t i = 0; i < count; i++) {
		struct endpoint at = endpoint_from(from, view->members[i]);

		roll_add(&at);
	}
	roll.epoch = view->epoch;
	cluster.rules = view->rules;
	if (cluster.standing < LEAVING)
		cluster.standing = MEMBER;
	members.watched = members.listened = 1;
	cluster_new_broker();
}

static void take_view(struct peer *from, const struct wire_view *view)
{
	bool ours = roll.count && roll.list[0].node == from->at.node;

	if (!roll.count || ours ||
	    (roll_find(from->at.node) && !is_broker() && is_newer(view->epoch, roll.epoch)))
		adopt(from, view);
	else
		members_send_standing(&from->at, WIRE_STRANGER, false);
}

static void take_changes(struct peer *from, const struct message *message)
{
	const struct change *change = (const void *)(message + 1);

	if (!roll.rank || roll.list[0].node != from->at.node)
		return;
	for (size_t n = (message->size - sizeof(*message)) / sizeof(*change); n--; change++) {
		struct endpoint at = endpoint_from(from, change->member);

		if (change->fate == JOINED)
			roll_add(&at);
		else
			roll_remove(at.node, change->fate);
	}
	members.watched = members.listened = 1;
}

static void answer_ping(struct peer *from)
{
	if (!roll.count)
		return;
	if (!roll_find(from->at.node))
		members_send_standing(&from->at, WIRE_STRANGER, false);
	else if (!is_broker() && !is_watched(from->at.node))
		signal_to(&from->at, WIRE_PONG);
}

static void disowned(struct peer *from, const struct wire_standing *standing)
{
	if (is_broker() && roll_find(from->at.node)) {
		give_up_on(from->at.node, DIED);
	} else if (is_watched(from->at.node)) {
		struct endpoint broker = endpoint_from(from, standing->broker);

		reunion_rejoin(&broker.address);
	}
}

void members_take_word(uint64_t node, enum fate fate)
{
	if (is_broker() ? roll_find(node) && node != cluster.self.node : is_watched(node))
		give_up_on(node, fate);
}

void cluster_gasp(uint64_t node)
{
	if (cluster.standing != GONE)
		members_take_word(node, DIED);
}

void members_receive(struct peer *from, const struct message *message)
{
	switch (message->kind) {
	case WIRE_CHARTER:
		if (cluster.standing != OUTSIDE)
			break;
		cluster.charter_size = message->size - sizeof(*message);
		cluster.charter = xrealloc(cluster.charter, cluster.charter_size + 1);
		memcpy(cluster.charter, message + 1, cluster.charter_size);
		break;
	case WIRE_VIEW:
		take_view(from, (const void *)message);
		break;
	case WIRE_CHANGES:
		take_changes(from, message);
		break;
	case WIRE_PING:
		answer_ping(from);
		break;
	case WIRE_STRANGER:
		disowned(from, (const void *)message);
		break;
	case WIRE_BYE:
		members_take_word(from->at.node, LEFT);
		break;
	}
}

void cluster_heard(uint64_t node)
{
	struct member *member = roll_find(node);

	if (member)
		member->heard_at = cluster.now;
}

static void check_leases(void)
{
	bool led = is_broker();
	size_t count, first = led;

	cluster_watchers(&count);
	for (size_t i = first + count; i-- > first && led == is_broker();) {
		uint64_t node = roll.list[i].node;

		if (roll_find(node)->heard_at + cluster.rules.lease_ns > cluster.now) {
			signal_to(&roll.list[i], WIRE_PING);
			continue;
		}
		if (!i && !led)
			members.watched = MIN(2 * members.watched, MEMBERS_MAX);
		give_up_on(node, DIED);
	}
}

/* Nobody is to blame for the time for which we did not run. */
static void excuse(uint64_t ns)
{
	for (size_t i = 0; i < roll.count; i++) {
		struct member *member = roll_find(roll.list[i].node);

		if (member->heard_at < cluster.now)
			member->heard_at = MIN(member->heard_at + ns, cluster.now);
	}
}

uint64_t members_step(void)
{
	uint64_t round = cluster.rules.lease_ns / ROUNDS_A_LEASE;

	if (!roll.count)
		return NEVER_NS;
	if (cluster.now >= members.round_at) {
		if (cluster.now > members.round_at + round / 2)
			excuse(cluster.now - members.round_at);
		members.round_at = cluster.now + round;
		check_leases();
	}
	/* Our successor would disown those that it had not heard of. */
	if (cluster.standing == LEAVING)
		members.announce_at = 0;
	if (members.count && is_broker() && cluster.now >= members.announce_at)
		announce();
	return members.count && is_broker() ? MIN(members.round_at, members.announce_at) :
					      members.round_at;
}
