// SPDX-License-Identifier: MIT
/* The network: what net.h promises, and no more. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cluster/peer.h"
#include "sim/world.h"

/* A node sends one frame at a time, at 10 Gbit/s. */
#define FRAME_NS (3 * USEC)
#define BYTE_NS 0.8
#define SOCKET_BYTES (256 * KIB)
/* TCP's, TLS's and the greeting's. */
#define DIAL_TRIPS 3
#define RESEND_NS (200 * MSEC)
#define IDLE_PATIENCE_NS (2 * SEC)
#define DIAL_PATIENCE_NS (5 * SEC)

enum packet_kind {
	PACKET_FRAME,
	PACKET_BREAK,
	PACKET_PULSE
};

struct packet {
	STAILQ_ENTRY(packet) link;
	enum packet_kind kind;
	struct end *to;
	uint64_t from, arrives_at, size;
	uint64_t frame[];
};

/* One node's end of a link. */
struct end {
	struct host *host;
	struct endpoint peer;
	struct end *other; /* NULL while it is dialled */
	struct packets sent;
	struct timer timer;
	uint64_t queued, answered_at;
	bool named;  /* not only dialled as node 0, so that a failure has a name to report */
	bool broken; /* the kernel knows; the node may not yet */
	bool closed;
};

static bool cut[2];

void links_cut(bool from_0, bool from_1)
{
	cut[0] = from_0;
	cut[1] = from_1;
}

static bool reaches(const struct host *from, const struct host *to)
{
	return from->health != VANISHED && to->health != VANISHED &&
	       (from->side == to->side || !cut[from->side]);
}

static bool in_touch(const struct host *a, const struct host *b)
{
	return reaches(a, b) && reaches(b, a);
}

static uint64_t patience(uint64_t least)
{
	return MAX(3 * world.plan.lease_ns, least);
}

static uint64_t delay(void)
{
	return world.plan.latency_ns + chance(world.plan.latency_ns / 2);
}

static struct packet *packet_new(enum packet_kind kind, size_t size)
{
	struct packet *packet = xrealloc(NULL, sizeof(*packet) + size);

	*packet = (struct packet){ .kind = kind, .size = size };
	return packet;
}

static void arrive(struct host *host, struct end *end, struct packet *packet)
{
	packet->to = end;
	STAILQ_INSERT_TAIL(&host->inbox, packet, link);
	host_ring(host);
}

static void lose_sent(struct end *end)
{
	for (struct packet *packet; (packet = STAILQ_FIRST(&end->sent)); free(packet))
		STAILQ_REMOVE_HEAD(&end->sent, link);
	end->queued = 0;
	timer_cancel(&end->timer);
}

static void snap(struct end *end)
{
	lose_sent(end);
	if (!end->broken && !end->closed)
		arrive(end->host, end, packet_new(PACKET_BREAK, 0));
	end->broken = true;
}

static void carry(struct timer *timer)
{
	struct end *end = container_of(timer, struct end, timer), *other = end->other;
	struct packet *packet;

	if (!reaches(end->host, other->host)) {
		if (end->closed && sim_now > end->answered_at + patience(0))
			lose_sent(end);
		else
			timer_set(timer, sim_now + RESEND_NS);
		return;
	}
	if (end->queued > SOCKET_BYTES)
		host_ring(end->host);
	while ((packet = STAILQ_FIRST(&end->sent)) && packet->arrives_at <= sim_now) {
		STAILQ_REMOVE_HEAD(&end->sent, link);
		end->queued -= packet->size;
		if (packet->kind == PACKET_FRAME && !other->broken && !other->closed) {
			arrive(other->host, other, packet);
			continue;
		}
		if (packet->kind == PACKET_BREAK)
			snap(other);
		free(packet);
		/* The answer is a reset. */
		if (STAILQ_EMPTY(&other->sent) && reaches(other->host, end->host))
			snap(end);
	}
	if (packet)
		timer_set(timer, packet->arrives_at);
}

static void queue(struct end *end, struct packet *packet)
{
	struct host *host = end->host;

	host->sends_until = MAX(host->sends_until, sim_now) + FRAME_NS +
			    (uint64_t)((double)packet->size * BYTE_NS);
	packet->arrives_at = host->sends_until + delay();
	STAILQ_INSERT_TAIL(&end->sent, packet, link);
	end->queued += packet->size;
	if (!end->timer.place)
		timer_set(&end->timer, packet->arrives_at);
}

static struct end *end_new(struct host *host, const struct endpoint *peer)
{
	struct end *end = xalloc(sizeof(*end));

	*end = (struct end){ .host = host, .peer = *peer, .answered_at = sim_now };
	STAILQ_INIT(&end->sent);
	idmap_put(&host->links, node_key(peer->node), end);
	return end;
}

static void establish(struct end *end, struct end *other)
{
	end->other = other;
	end->named = true;
	end->answered_at = sim_now;
	end->timer.fire = carry;
	timer_set(&end->timer, sim_now + delay());
}

static void dial(struct timer *timer)
{
	struct end *end = container_of(timer, struct end, timer), *other;
	struct host *callee = host_at(&end->peer.address);

	if (!in_touch(end->host, callee) || callee->health == FROZEN ||
	    end->host->health == FROZEN) {
		if (sim_now > end->answered_at + patience(DIAL_PATIENCE_NS))
			snap(end);
		else
			timer_set(timer, sim_now + RESEND_NS);
		return;
	}
	if (!is_live(callee) || callee->self.node != end->peer.node) {
		snap(end);
		return;
	}
	other = idmap_get(&callee->links, node_key(end->host->self.node));
	if (other && (other->other || other->broken)) {
		/* The callee hears of the old link's end first. */
		snap(other);
		timer_set(timer, sim_now + delay());
		return;
	}
	other = other ? other : end_new(callee, &end->host->self);
	establish(end, other);
	establish(other, end);
}

void links_send(const struct endpoint *to, const void *head, size_t head_size, const void *body,
		size_t body_size)
{
	struct endpoint peer = to->node ? *to : host_at(&to->address)->self;
	struct end *end = idmap_get(&world.here->links, node_key(peer.node));
	struct packet *packet;

	if (peer.node == world.here->self.node) {
		if (to->node)
			sim_fail("node %u sent a frame to itself", world.here->index);
		return;
	}
	if (!end) {
		end = end_new(world.here, &peer);
		end->timer.fire = dial;
		timer_set(&end->timer, sim_now + DIAL_TRIPS * 2 * delay());
	}
	end->named |= !!to->node;
	if (end->broken)
		return;
	packet = packet_new(PACKET_FRAME, head_size + body_size);
	memcpy(packet->frame, head, head_size);
	if (body_size)
		memcpy((char *)packet->frame + head_size, body, body_size);
	queue(end, packet);
}

size_t links_backlog(uint64_t node)
{
	const struct end *end = idmap_get(&world.here->links, node_key(node));

	return end && end->queued > SOCKET_BYTES ? end->queued - SOCKET_BYTES : 0;
}

static void hang_up(struct end *end)
{
	end->closed = true;
	if (end->other && !end->broken)
		queue(end, packet_new(PACKET_BREAK, 0));
	else
		lose_sent(end);
}

void links_drop(uint64_t node)
{
	struct end *end = idmap_take(&world.here->links, node_key(node));

	if (end)
		hang_up(end);
}

void links_close(struct host *host)
{
	struct end *end;

	idmap_for_each(end, &host->links)
		hang_up(end);
	idmap_clear(&host->links);
}

void links_reset(struct host *host)
{
	struct end *end;

	idmap_for_each(end, &host->links) {
		if (!end->other || end->broken || chance(2))
			continue;
		snap(end);
		queue(end, packet_new(PACKET_BREAK, 0));
	}
}

static void deliver(const struct packet *packet)
{
	struct end *end = packet->to;
	unsigned int from = host_at(&end->peer.address)->index;
	uint64_t event[] = { sim_now, end->peer.node, world.here->self.node, packet->size };

	world.outcome.digest = checksum(event, sizeof(event), world.outcome.digest);
	if (packet->kind == PACKET_FRAME) {
		trace_message(world.here, "from", from, (const void *)packet->frame);
		if (world.on_frame)
			world.on_frame(host_at(&end->peer.address), (const void *)packet->frame);
		cluster_receive(&end->peer, packet->frame, packet->size);
		return;
	}
	trace(world.here, "loses its link to %u", from);
	world.outcome.breaks += !world.outcome.took;
	links_drop(end->peer.node);
	cluster_broke(end->named ? end->peer.node : 0);
}

void links_deliver(void)
{
	struct packets *inbox = &world.here->inbox;

	for (struct packet *packet; (packet = STAILQ_FIRST(inbox)); free(packet)) {
		STAILQ_REMOVE_HEAD(inbox, link);
		if (packet->kind == PACKET_PULSE)
			cluster_heard(packet->from);
		else if (!packet->to->closed)
			deliver(packet);
	}
}

static void keep_alive(struct end *end)
{
	const struct end *other = end->other;

	if (!in_touch(end->host, other->host)) {
		if (sim_now > end->answered_at + patience(end->queued ? 0 : IDLE_PATIENCE_NS))
			snap(end);
	} else if ((other->closed || other->broken) && STAILQ_EMPTY(&other->sent)) {
		snap(end);
	} else {
		end->answered_at = sim_now;
	}
}

void links_pulse(struct host *host)
{
	struct end *end;

	idmap_for_each(end, &host->links)
		if (end->other && !end->broken)
			keep_alive(end);
	for (size_t i = 0; i < host->nr_watchers && host->health == ALIVE; i++) {
		struct host *watcher = host_at(&host->watchers[i].address);
		struct packet *packet;

		if (!is_live(watcher) || watcher->self.node != host->watchers[i].node ||
		    !reaches(host, watcher))
			continue;
		packet = packet_new(PACKET_PULSE, 0);
		packet->from = host->self.node;
		arrive(watcher, NULL, packet);
	}
}
