// SPDX-License-Identifier: MIT
/* Where each frame and each event goes, and the order in which the protocols take their steps. */
#include <stdlib.h>
#include <sys/param.h>

#include "cluster/fetch.h"
#include "cluster/lead.h"
#include "cluster/loans.h"
#include "cluster/members.h"
#include "recovery/archive.h"
#include "recovery/hub.h"

#define CHORES_NS SEC
/* How long a new broker holds the root back, for the members to tell what they have of it. */
#define ROOT_WAIT_NS (100 * MSEC)

NODE_STATE struct cluster cluster;

static NODE_STATE struct {
	uint64_t chores_at, led_from;
	bool has_news; /* we have facts of this run that the broker may lack */
} course;

static void closed(struct id id, const struct fact_result *result)
{
	lend_closed(id);
	borrow_closed(id, result);
	still_disturb();
}

void cluster_start(const struct cluster_host *host, const struct endpoint *self)
{
	static const struct hub_abroad abroad = { lend_holds, lend_seek, closed, borrow_awaits };

	cluster.host = host;
	cluster.self = *self;
	hub_connect(&abroad);
	follow_start();
}

void cluster_found(const struct rules *rules, const void *charter, size_t size)
{
	cluster.rules = *rules;
	cluster.charter = size ? xmemdup(charter, size) : NULL;
	cluster.charter_size = size;
	cluster.founded = true;
	members_found();
}

void cluster_ready(void)
{
	cluster.ready = true;
}

bool cluster_leads(void)
{
	return cluster.standing == MEMBER && is_broker() && verdicts_greeted();
}

void cluster_begin(const struct fact_task *root)
{
	cluster.root = xmemdup(root, root->head.size);
	course.has_news = true;
}

static void leave_run(void)
{
	lend_clear();
	borrow_clear();
	free(cluster.root);
	cluster.root = NULL;
}

void cluster_end(struct id root)
{
	petitions_end(root);
	leave_run();
	fetch_trim(true);
}

void cluster_new_broker(void)
{
	course.led_from = cluster.now;
	course.has_news |= cluster.root && row_result(table_find(cluster.root->id));
	petitions_repeat();
	verdicts_greet();
}

void cluster_unlink(uint64_t node)
{
	struct peer *peer = peer_find(node);

	if (peer) {
		hunger_unlink(peer);
		fetch_unlink(peer);
	}
	mirror_unlink(node);
	peer_forget(node);
}

void cluster_lose(uint64_t node)
{
	mirror_inherit(node, true);
	borrow_lose(node, true);
	cluster_unlink(node);
	cluster.host->drop(node);
	lend_lose(node, true);
}

void cluster_broke(uint64_t node)
{
	if (!node || cluster.standing == GONE)
		return;
	cluster_unlink(node);
	borrow_lose(node, false);
	lend_lose(node, false);
	members_broke(node);
}

void cluster_fence(void)
{
	if (cluster.root)
		keep_tree(cluster.root->id, INHERITANCE_NS);
	leave_run();
	roll_clear();
	peers_forget();
	cluster.standing = cluster.standing == MEMBER ? FENCED : GONE;
	cluster.counts.fences++;
	cluster.self.node = cluster.host->fence();
}

static void say_goodbye(void)
{
	size_t count;
	const struct endpoint *watchers = cluster_watchers(&count);

	while (count--)
		send_now(&watchers[count], &(struct message)HEAD(WIRE_BYE, struct message), NULL,
			 0);
	cluster.standing = GONE;
}

void cluster_leave(void)
{
	cluster.standing = cluster.standing == MEMBER ? LEAVING : GONE;
}

void cluster_dissolve(int status)
{
	cluster.ended = true;
	cluster.status = status;
	cluster_leave();
}

/* A member that has only just come gets its verdicts first. */
static void tell_the_end(void)
{
	struct wire_turn end = { HEAD(WIRE_END, end), (uint64_t)cluster.status, { 0 } };

	for (size_t i = 1; i < roll.count; i++) {
		struct peer *peer = peer_at(&roll.list[i]);

		if (peer->greeted && !peer->dismissed)
			post_to(peer, &end.head, NULL, 0);
		peer->dismissed = peer->greeted;
	}
}

static void step_leaving(void)
{
	if (cluster.ended && is_broker())
		tell_the_end();
	if (cluster.ended ? !is_broker() || roll.count == 1 : mirror_handed_over() && !peers_busy())
		say_goodbye();
}

void cluster_deliver(struct peer *from, const struct message *message, bool whole)
{
	switch (message->kind) {
	case WIRE_HUNGRY:
	case WIRE_FED:
		hunger_receive(from, message);
		break;
	case WIRE_LEND:
	case WIRE_WANT:
	case WIRE_RECALL:
		still_disturb();
		borrow_receive(from, message);
		break;
	case WIRE_RETURN:
		lend_returned(from, ((const struct note *)message)->id);
		break;
	case WIRE_NEWS:
		news_receive(from, (const void *)message);
		break;
	case WIRE_HISTORY ... WIRE_VERDICT:
		verdicts_receive(from, message, whole);
		break;
	case WIRE_NOTE:
		cluster.host->learn_note(message + 1, message->size - sizeof(*message));
		break;
	case WIRE_PETITION:
		petitions_receive(message, whole);
		break;
	case WIRE_END:
		if (from == broker_peer())
			cluster_dissolve((int)((const struct wire_turn *)message)->number);
		break;
	case WIRE_STILL:
		still_receive(from, (const void *)message);
		break;
	case WIRE_PEEK:
	case WIRE_GLIMPSE:
		follow_receive(from, (const void *)message);
		break;
	default:
		if (whole)
			parcel_receive(from, message);
	}
}

/* The least size of each kind of frame; 0 for a kind that there is not. */
static size_t least_size(uint32_t kind)
{
	switch (kind) {
	case WIRE_JOIN ... WIRE_STRANGER:
		return sizeof(struct wire_standing);
	case WIRE_VIEW:
		return sizeof(struct wire_view) + 2 * sizeof(struct endpoint);
	case WIRE_GET ... WIRE_HAVE:
		return sizeof(struct wire_blob);
	case WIRE_MIRROR:
		return sizeof(struct wire_mirror);
	case WIRE_RETURN:
		return sizeof(struct note);
	case WIRE_LEND:
		return sizeof(struct wire_lend) + sizeof(struct fact_task);
	case WIRE_WANT:
	case WIRE_RECALL:
	case WIRE_NEWS:
		return sizeof(struct wire_task);
	case WIRE_HUNGRY:
	case WIRE_HISTORY:
	case WIRE_TURN:
	case WIRE_END:
	case WIRE_STILL:
		return sizeof(struct wire_turn);
	case WIRE_PART:
		return sizeof(struct message) + sizeof(struct fact_result);
	case WIRE_VERDICT:
		return sizeof(struct wire_verdict);
	case WIRE_PETITION:
		return sizeof(struct note) + sizeof(struct fact_task);
	case WIRE_PEEK:
	case WIRE_GLIMPSE:
		return sizeof(struct wire_glimpse);
	default:
		return (kind >= WIRE_JOIN && kind <= WIRE_MIRRORED) ||
				       (kind >= WIRE_CHAIN && kind < WIRE_KINDS) ?
			       sizeof(struct message) :
			       0;
	}
}

static bool well_formed(const struct message *message, size_t size)
{
	if (size < sizeof(*message) || message->size != size)
		return false;
	return least_size(message->kind) ? size >= least_size(message->kind) :
					   fact_well_formed(message, size);
}

void cluster_receive(const struct endpoint *from, const void *frame, size_t size)
{
	const struct message *message = frame;
	struct member *member = roll_find(from->node);
	struct peer *peer;

	if (cluster.standing == GONE || !well_formed(message, size))
		return;
	peer = peer_at(from);
	peer->heard_at = cluster.now;
	/* One that still knocks never got its view, and could never take over as the broker. */
	if (member && message->kind != WIRE_JOIN)
		*member = (struct member){ member->at, cluster.now, false };
	switch (message->kind) {
	case WIRE_JOIN ... WIRE_SIGN:
		reunion_receive(peer, frame);
		break;
	case WIRE_STRANGER ... WIRE_BYE:
		members_receive(peer, message);
		break;
	case FACT_BLOB:
	case WIRE_GET ... WIRE_HAVE:
		fetch_receive(peer, message);
		break;
	case WIRE_RECEIPT:
		peer_receipt(peer);
		break;
	case WIRE_MIRROR:
	case WIRE_MIRRORED:
		mirror_receive(peer, message);
		break;
	default:
		peer_receive(peer, message);
	}
}

static uint64_t step_run(void)
{
	const struct row *root = cluster.root ? table_find(cluster.root->id) : NULL;

	if (!cluster.root || cluster.standing != MEMBER)
		return NEVER_NS;
	if (course.has_news && root && !is_broker())
		news_send(root->id, roll.list[0].node, 0);
	course.has_news = false;
	if (!is_broker())
		return NEVER_NS;
	if (!cluster_leads() && cluster.now < course.led_from + ROOT_WAIT_NS)
		return course.led_from + ROOT_WAIT_NS;
	borrow_root();
	return NEVER_NS;
}

static uint64_t step_chores(void)
{
	if (cluster.now >= course.chores_at) {
		course.chores_at = cluster.now + CHORES_NS;
		borrow_chores();
		keep_prune();
		fetch_trim(false);
		mirror_chores();
		roll_expire();
	}
	return course.chores_at;
}

uint64_t cluster_step(void)
{
	static uint64_t (*const steps[])(void) = { members_step, reunion_step, fetch_step,
						   step_run,	 hunger_step,  parcel_step,
						   follow_step,	 step_chores };
	uint64_t next = NEVER_NS, due;

	if (cluster.standing == GONE)
		return NEVER_NS;
	peers_read();
	borrow_step();
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		due = steps[i]();
		next = MIN(next, due);
	}
	/* Reading the workers' queues, as the steps do, can end further loans. */
	do {
		borrow_step();
		lend_step();
		peers_write();
	} while (borrow_due());
	due = mirror_step();
	if (cluster.standing == LEAVING) {
		step_leaving();
		peers_write();
	}
	return MIN(next, due);
}
