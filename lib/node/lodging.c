// SPDX-License-Identifier: MIT
#include "node/lodging.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "cluster/cluster.h"
#include "net/net.h"

#define ASK_EVERY_NS (5 * SEC)
/* What may be on its way, or wait at the host, for one agent. */
#define WINDOW (2 * MIB)
#define PIECE (128 * KIB)
/* The sockets are not among those that the links' thread waits for. */
#define BUSY_POLL_NS MSEC
#define IDLE_POLL_NS (20 * MSEC)

/* Above the kinds of cluster/wire.h. */
enum lodging_kind {
	LODGING_ASK = 1024,
	LODGING_VACANCIES, /* struct vacancy, repeated */
	LODGING_OPEN,	   /* the number is the store */
	LODGING_BYTES,	   /* the number is how many of the other's have been passed on */
	LODGING_CLOSE,
};

struct lodging_frame {
	struct message head;
	uint64_t tunnel, number;
};

/* One end of a stream: a feed's socket, or an agent's. */
struct tunnel {
	uint64_t id;
	struct endpoint peer;
	struct agent_link link; /* its queue has what came from the peer */
	bool hosted, closing;
	uint64_t sent, credited, passed, passed_told;
	LIST_ENTRY(tunnel) all;
};

struct listing {
	struct endpoint host;
	uint64_t asked_at;
	bool answered;
	size_t count;
	struct vacancy vacancies[VACANCIES_MAX];
};

static struct {
	LIST_HEAD(, tunnel) tunnels;
	struct idmap listings;
	uint64_t answers;
} lodging;

static void tell(const struct endpoint *to, enum lodging_kind kind, uint64_t tunnel,
		 uint64_t number, const void *body, size_t size)
{
	struct lodging_frame frame = { { kind, sizeof(frame) + size }, tunnel, number };

	net_send(to, &frame, sizeof(frame), body, size);
}

static struct listing *listing_of(uint64_t node)
{
	return idmap_get(&lodging.listings, (struct id){ node, 0 });
}

const struct vacancy *lodging_inquire(const struct endpoint *host, size_t *count)
{
	struct listing *listing = listing_of(host->node);

	if (!listing) {
		listing = xalloc(sizeof(*listing));
		listing->host = *host;
		idmap_put(&lodging.listings, (struct id){ host->node, 0 }, listing);
	}
	if (!listing->asked_at ||
	    (listing->answered && now_ns() > listing->asked_at + ASK_EVERY_NS)) {
		listing->asked_at = now_ns();
		tell(host, LODGING_ASK, 0, 0, NULL, 0);
	}
	*count = listing->count;
	return listing->vacancies;
}

uint64_t lodging_answers(void)
{
	return lodging.answers;
}

static void take_vacancies(struct listing *listing, const void *body, size_t size)
{
	listing->count = MIN(size / sizeof(struct vacancy), VACANCIES_MAX);
	memcpy(listing->vacancies, body, listing->count * sizeof(struct vacancy));
	for (size_t i = 0; i < listing->count; i++)
		listing->vacancies[i].store.latency_ns += now_ns() - listing->asked_at;
	lodging.answers += !listing->answered;
	listing->answered = true;
}

static struct tunnel *add_tunnel(const struct endpoint *peer, uint64_t id, bool hosted)
{
	struct tunnel *tunnel = xalloc(sizeof(*tunnel));

	*tunnel = (struct tunnel){ .id = id, .peer = *peer, .link.socket = -1, .hosted = hosted };
	LIST_INSERT_HEAD(&lodging.tunnels, tunnel, all);
	return tunnel;
}

int lodging_connect(struct feed *feed)
{
	const struct listing *listing = listing_of(feed->host);
	struct tunnel *tunnel;
	int ends[2];

	if (!listing || cluster.standing != MEMBER)
		return -EHOSTUNREACH;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends))
		return -errno;
	tunnel = add_tunnel(&listing->host, random_u64(), false);
	link_adopt(&feed->link, fd_set_aside(ends[0]));
	link_adopt(&tunnel->link, fd_set_aside(ends[1]));
	tell(&tunnel->peer, LODGING_OPEN, tunnel->id, feed->host_store, NULL, 0);
	return 0;
}

/* If no agent can be started, the next step finds the socket closed, and tells the guest. */
static void host(const struct endpoint *guest, const struct lodging_frame *frame)
{
	struct tunnel *tunnel = add_tunnel(guest, frame->tunnel, true);
	struct agent_setup setup;

	if (cluster.standing == MEMBER && shelters_host(frame->number, &setup))
		link_open(&tunnel->link, &setup);
}

static void take_bytes(struct tunnel *tunnel, const struct lodging_frame *frame, size_t size)
{
	tunnel->credited = frame->number;
	if (!size || tunnel->link.socket < 0)
		return;
	memcpy(queue_reserve(&tunnel->link.out, size), frame + 1, size);
	tunnel->link.out.tail += size;
}

bool lodging_receive(const struct endpoint *from, const void *data, size_t size)
{
	const struct lodging_frame *frame = data;
	struct vacancy vacancies[VACANCIES_MAX];
	struct tunnel *tunnel;

	if (size < sizeof(*frame) || frame->head.kind < LODGING_ASK)
		return false;
	size -= sizeof(*frame);
	if (frame->head.kind == LODGING_ASK && !cluster.ready)
		tell(from, LODGING_CLOSE, 0, 0, NULL, 0);
	else if (frame->head.kind == LODGING_ASK)
		tell(from, LODGING_VACANCIES, 0, 0, vacancies,
		     shelters_vacancies(vacancies) * sizeof(*vacancies));
	else if (frame->head.kind == LODGING_OPEN)
		host(from, frame);
	else if (!frame->tunnel && listing_of(from->node) && frame->head.kind == LODGING_VACANCIES)
		take_vacancies(listing_of(from->node), frame + 1, size);
	else if (!frame->tunnel && listing_of(from->node))
		listing_of(from->node)->asked_at = 0;
	LIST_FOREACH(tunnel, &lodging.tunnels, all) {
		if (tunnel->id == frame->tunnel && frame->head.kind == LODGING_BYTES)
			take_bytes(tunnel, frame, size);
		tunnel->closing |= tunnel->id == frame->tunnel && frame->head.kind == LODGING_CLOSE;
	}
	return true;
}

void lodging_unlink(uint64_t node)
{
	struct tunnel *tunnel;
	struct listing *listing;

	LIST_FOREACH(tunnel, &lodging.tunnels, all)
		tunnel->closing |= !node || tunnel->peer.node == node;
	if (node) {
		free(idmap_take(&lodging.listings, (struct id){ node, 0 }));
		return;
	}
	idmap_for_each(listing, &lodging.listings)
		free(listing);
	idmap_clear(&lodging.listings);
}

static void shut(struct tunnel *tunnel)
{
	if (tunnel->link.socket >= 0)
		close(tunnel->link.socket);
	tunnel->link.socket = -1;
}

/* Returns whether more bytes are waiting or likely, in either direction. */
static bool pump(struct tunnel *tunnel)
{
	static char piece[PIECE];
	struct agent_link *link = &tunnel->link;
	size_t queued = queue_length(&link->out);
	bool passed_all = link->socket < 0 || link_send(link);
	uint64_t sent = tunnel->sent;
	ssize_t size = 1;

	tunnel->passed += queued - queue_length(&link->out);
	while (link->socket >= 0 && size > 0 &&
	       (tunnel->closing || tunnel->sent - tunnel->credited < WINDOW)) {
		size = recv(link->socket, piece, sizeof(piece), 0);
		if (!size || (size < 0 && errno != EAGAIN))
			shut(tunnel);
		if (size <= 0 || tunnel->closing)
			continue;
		tell(&tunnel->peer, LODGING_BYTES, tunnel->id, tunnel->passed, piece, (size_t)size);
		tunnel->sent += (size_t)size;
		tunnel->passed_told = tunnel->passed;
	}
	if (!tunnel->closing && tunnel->passed - tunnel->passed_told >= WINDOW / 4) {
		tell(&tunnel->peer, LODGING_BYTES, tunnel->id, tunnel->passed, NULL, 0);
		tunnel->passed_told = tunnel->passed;
	}
	/* An agent commits what it has got when its stream ends. */
	if (tunnel->closing && passed_all)
		shut(tunnel);
	if (link->socket < 0 && !tunnel->closing)
		tell(&tunnel->peer, LODGING_CLOSE, tunnel->id, 0, NULL, 0);
	tunnel->closing |= link->socket < 0;
	return !passed_all || tunnel->sent != sent || (link->socket >= 0 && size > 0);
}

uint64_t lodging_step(void)
{
	uint64_t due = LIST_EMPTY(&lodging.tunnels) ? NEVER_NS : cluster.now + IDLE_POLL_NS;
	struct tunnel *tunnel, *next;

	for (tunnel = LIST_FIRST(&lodging.tunnels); tunnel; tunnel = next) {
		next = LIST_NEXT(tunnel, all);
		if (pump(tunnel))
			due = cluster.now + BUSY_POLL_NS;
		if (tunnel->link.socket >= 0 || !link_reap(&tunnel->link))
			continue;
		LIST_REMOVE(tunnel, all);
		link_detach(&tunnel->link);
		free(tunnel);
	}
	return due;
}

bool lodging_busy(void)
{
	const struct tunnel *tunnel;

	LIST_FOREACH(tunnel, &lodging.tunnels, all)
		if (!tunnel->hosted && !tunnel->closing &&
		    recv(tunnel->link.socket, &(char){ 0 }, 1, MSG_PEEK) > 0)
			return true;
	return false;
}

void lodging_detach(void)
{
	struct tunnel *tunnel;

	LIST_FOREACH(tunnel, &lodging.tunnels, all)
		shut(tunnel);
}
