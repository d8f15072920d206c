// SPDX-License-Identifier: MIT
/*
 * With --keep-going, a run ends when all that is left waits for a failed task. The lead asks
 * round after round. A node says yes if it sleeps, and has had no task or result since it was
 * last asked.
 */
#include "cluster/lead.h"
#include "cluster/members.h"

#define ROUNDS 3
#define ROUND_GAP_NS (30 * MSEC)

static NODE_STATE struct {
	bool disturbed, all_still;
	uint64_t round, view, began_at;
	size_t answers;
	unsigned int quiet_rounds;
} still;

void still_disturb(void)
{
	still.disturbed = true;
}

static bool we_are_still(void)
{
	bool quiet = !still.disturbed && cluster.host->still();

	still.disturbed = false;
	return quiet;
}

void still_receive(struct peer *from, const struct wire_turn *message)
{
	struct wire_turn answer = *message;

	if (from == broker_peer()) {
		answer.key.lo = we_are_still();
		post_to(from, &answer.head, NULL, 0);
	} else if (is_broker() && message->number == still.round) {
		still.answers++;
		still.all_still &= !!message->key.lo;
	}
}

bool cluster_is_still(void)
{
	bool complete = still.view == cluster.views && still.answers + 1 == roll.count;
	uint64_t age = cluster.now - still.began_at;

	if (!is_broker() ||
	    age < (complete || still.view != cluster.views ? ROUND_GAP_NS : cluster.rules.lease_ns))
		return false;
	still.quiet_rounds = complete && still.all_still ? still.quiet_rounds + 1 : 0;
	if (still.quiet_rounds == ROUNDS) {
		still.quiet_rounds = still.view = 0;
		return true;
	}
	still.round++;
	still.view = cluster.views;
	still.began_at = cluster.now;
	still.answers = 0;
	still.all_still = we_are_still() && !peers_busy();
	for (size_t i = 1; i < roll.count; i++)
		post_to(peer_at(&roll.list[i]),
			&(struct wire_turn){
				HEAD(WIRE_STILL, struct wire_turn), still.round, { 0 } }
				 .head,
			NULL, 0);
	return false;
}
