// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cluster/members.h"

/* A fact may name a node for this long after its death. */
#define REMEMBERED_NS (600 * SEC)

struct departed {
	uint64_t node, heir, when;
	STAILQ_ENTRY(departed) link;
};

NODE_STATE struct roll roll;

static NODE_STATE struct {
	struct idmap members, departed;
	STAILQ_HEAD(, departed) by_age;
} known = { .by_age = STAILQ_HEAD_INITIALIZER(known.by_age) };

struct member *roll_find(uint64_t node)
{
	return idmap_get(&known.members, node_key(node));
}

void roll_add(const struct endpoint *at)
{
	if (roll_find(at->node))
		return;
	idmap_put(&known.members, node_key(at->node),
		  xmemdup(&(struct member){ *at, cluster.now, false }, sizeof(struct member)));
	if (at->node == cluster.self.node)
		roll.rank = roll.count;
	roll.list = xgrow(roll.list, roll.count, &roll.room, sizeof(*at));
	roll.list[roll.count++] = *at;
	reunion_miss(&at->address, false);
	cluster.views++;
}

void roll_remove(uint64_t node, enum fate fate)
{
	struct departed *departed;
	size_t at = 0;

	if (!roll_find(node) || node == cluster.self.node)
		return;
	while (roll.list[at].node != node)
		at++;
	if (fate == DIED)
		reunion_miss(&roll.list[at].address, true);
	departed = xalloc(sizeof(*departed));
	*departed = (struct departed){ .node = node,
				       .heir = roll.list[(at + 1) % roll.count].node,
				       .when = cluster.now };
	idmap_put(&known.departed, node_key(node), departed);
	STAILQ_INSERT_TAIL(&known.by_age, departed, link);

	free(idmap_take(&known.members, node_key(node)));
	memmove(roll.list + at, roll.list + at + 1, (--roll.count - at) * sizeof(*roll.list));
	roll.rank -= at < roll.rank;
	cluster.views++;
	cluster.counts.deaths += fate == DIED;
	cluster_lose(node);
}

void roll_clear(void)
{
	while (roll.count)
		free(idmap_take(&known.members, node_key(roll.list[--roll.count].node)));
	roll.rank = 0;
	cluster.views++;
}

uint64_t roll_heir(uint64_t node)
{
	for (size_t steps = 0; !roll_find(node); steps++) {
		const struct departed *departed = idmap_get(&known.departed, node_key(node));

		if (!departed || steps == known.departed.count)
			return 0;
		node = departed->heir;
	}
	return node;
}

void roll_expire(void)
{
	struct departed *oldest;

	while ((oldest = STAILQ_FIRST(&known.by_age)) &&
	       oldest->when + REMEMBERED_NS < cluster.now) {
		STAILQ_REMOVE_HEAD(&known.by_age, link);
		if (idmap_get(&known.departed, node_key(oldest->node)) == oldest)
			idmap_take(&known.departed, node_key(oldest->node));
		free(oldest);
	}
}

struct peer *broker_peer(void)
{
	return roll.rank ? peer_at(&roll.list[0]) : NULL;
}

struct epoch cluster_epoch(void)
{
	return roll.epoch;
}

const struct endpoint *cluster_members(size_t *count)
{
	*count = roll.count;
	return roll.list;
}
