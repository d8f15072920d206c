// SPDX-License-Identifier: MIT
/*
 * A hungry node asks its few neighbours, one after the other. A request stays where it is until
 * it is served or withdrawn, so an idle cluster is silent. One neighbour is the next older
 * member, which joins all nodes in a ring; the others are drawn by hash, which keeps ways short.
 */
#include <string.h>
#include <sys/param.h>

#include "cluster/loans.h"
#include "cluster/members.h"
#include "recovery/hub.h"

#define NEIGHBOURS 8
#define ASK_GAP_NS (200 * USEC)
/* A node that is hungry again this soon asks for twice as many tasks, and else for half. */
#define SHORT_MEAL_NS MSEC
#define APPETITE_MAX 8
/* After a link breaks. Its node's death is usually announced sooner. */
#define RETRY_NS (50 * MSEC)

static NODE_STATE struct {
	struct neighbour {
		uint64_t node, score, not_before;
	} neighbours[NEIGHBOURS];
	size_t count, first; /* the one that fed us last is asked first */
	uint64_t view, ask_at, fed_at;
	unsigned int appetite;
	struct id root; /* that the open requests are for */
	bool asking;
	TAILQ_HEAD(, peer) waiting;
} hunger = { .waiting = TAILQ_HEAD_INITIALIZER(hunger.waiting) };

static void withdraw(void)
{
	for (size_t i = 0; i < hunger.count && hunger.asking; i++) {
		struct peer *peer = peer_find(hunger.neighbours[i].node);

		if (peer && peer->asked) {
			post_to(peer, &(struct message)HEAD(WIRE_FED, struct message), NULL, 0);
			peer->asked = false;
		}
	}
	hunger.asking = false;
	hunger.ask_at = 0;
}

static void choose_neighbours(void)
{
	struct neighbour chosen[NEIGHBOURS + 1] = { 0 };
	size_t count = 0;
	bool same = true;

	for (size_t i = 0; i < roll.count; i++) {
		uint64_t node = roll.list[i].node,
			 score = checksum(&node, sizeof(node), cluster.self.node);
		size_t at = count;

		if (i == roll.rank)
			continue;
		score = (i + 1) % roll.count == roll.rank ? UINT64_MAX : score;
		for (; at && chosen[at - 1].score < score; at--)
			chosen[at] = chosen[at - 1];
		chosen[at] = (struct neighbour){ node, score, 0 };
		count = MIN(count + 1, NEIGHBOURS);
	}
	for (size_t i = 0; i < NEIGHBOURS; i++)
		same &= chosen[i].node == hunger.neighbours[i].node;
	hunger.view = cluster.views;
	if (same)
		return;
	withdraw();
	memcpy(hunger.neighbours, chosen, sizeof(hunger.neighbours));
	hunger.count = count;
}

static void request(struct peer *peer)
{
	struct wire_turn hungry = { .head = HEAD(WIRE_HUNGRY, hungry), .key = cluster.root->id };

	if (hunger.fed_at)
		hunger.appetite = cluster.now < hunger.fed_at + SHORT_MEAL_NS ?
					  2 * hunger.appetite :
					  hunger.appetite / 2;
	hunger.fed_at = 0;
	hungry.number = hunger.appetite = MIN(MAX(hunger.appetite, 1), APPETITE_MAX);
	post_to(peer, &hungry.head, NULL, 0);
}

static uint64_t ask_next(void)
{
	uint64_t again = NEVER_NS;

	for (size_t i = 0; i < hunger.count; i++) {
		const struct neighbour *next =
			&hunger.neighbours[(hunger.first + i) % hunger.count];
		uint64_t due = MAX(hunger.ask_at, next->not_before);
		struct peer *peer = peer_of(next->node);

		if (peer->asked)
			continue;
		if (due > cluster.now) {
			again = MIN(again, due);
			continue;
		}
		request(peer);
		peer->asked = hunger.asking = true;
		hunger.root = cluster.root->id;
		hunger.ask_at = cluster.now + ASK_GAP_NS;
	}
	return again;
}

static uint64_t ask(void)
{
	uint64_t from =
		cluster.root && cluster.standing == MEMBER ? cluster.host->hungry_from() : NEVER_NS;

	if (hunger.view != cluster.views)
		choose_neighbours();
	if (from == NEVER_NS || !id_equal(hunger.root, cluster.root->id))
		withdraw();
	return from > cluster.now ? from : ask_next();
}

void hunger_fed(struct peer *from)
{
	from->asked = false;
	hunger.fed_at = cluster.now;
	for (size_t i = 0; i < hunger.count; i++)
		if (hunger.neighbours[i].node == from->at.node)
			hunger.first = i;
}

static void stop_waiting(struct peer *peer)
{
	if (peer->waits)
		TAILQ_REMOVE(&hunger.waiting, peer, queue);
	peer->waits = false;
}

void hunger_receive(struct peer *from, const struct message *message)
{
	stop_waiting(from);
	if (message->kind != WIRE_HUNGRY)
		return;
	from->hungry_in = ((const struct wire_turn *)message)->key;
	from->appetite = MIN(((const struct wire_turn *)message)->number, APPETITE_MAX);
	from->waits = true;
	TAILQ_INSERT_TAIL(&hunger.waiting, from, queue);
}

void hunger_unlink(struct peer *peer)
{
	stop_waiting(peer);
	for (size_t i = 0; i < hunger.count; i++)
		if (hunger.neighbours[i].node == peer->at.node)
			hunger.neighbours[i].not_before = cluster.now + RETRY_NS;
}

/* Returns false if there is nothing to take. */
static bool feed(struct peer *peer)
{
	struct cargo cargo;

	while (cluster.host->take(&cargo)) {
		struct id id = cargo.task->id;
		uint32_t victim = cargo.task->victim;
		bool is_free;

		/* Its ancestors' links were posted before it was offered. */
		cluster.host->catch_up();
		is_free = !row_result(table_find(id)) &&
			  (victim ? !hub_entry(id) :
				    hub_entry(id) && hub_entry(id)->task->thief == WHO_DOCK &&
					    !borrow_decline(id));
		if (is_free)
			lend(peer, &cargo);
		if (victim)
			hub_want(victim, id);
		if (is_free)
			return true;
	}
	return false;
}

/* Only a member gets a task: the death of any other node would never be announced. */
static void serve(void)
{
	struct peer *peer, *next;
	bool wanted = false;

	for (peer = TAILQ_FIRST(&hunger.waiting); peer && cluster.root; peer = next) {
		next = TAILQ_NEXT(peer, queue);
		if (!id_equal(peer->hungry_in, cluster.root->id) || !roll_find(peer->at.node))
			continue;
		wanted = !feed(peer);
		if (wanted)
			break;
		stop_waiting(peer);
		cluster.appetite = peer->appetite;
		/* Those that wait behind it come first. */
		while (!next && peer->appetite-- > 1 && feed(peer))
			;
	}
	cluster.host->want(wanted);
}

uint64_t hunger_step(void)
{
	serve();
	return ask();
}
