// SPDX-License-Identifier: MIT
#include "net/link.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/id.h"
#include "net/state.h"

/* The pause doubles, so these take a quarter of a second in all. */
#define DIALS_MAX 8
#define REDIAL_PAUSE MSEC

#define SOCKET_PAUSE (50 * MSEC)
#define CAUSE_MAX 4096

static struct {
	struct idmap all;      /* by node, or by address until the node is known */
	struct idmap by_alias; /* those that were dialled as node 0 */
	struct idmap lost;     /* by node: its serial on the last link that we gave up */
	size_t held;
	bool undialled;
} links;

static struct id node_key(uint64_t node)
{
	return id_of(&node, sizeof(node));
}

static struct id address_key(const struct address *address)
{
	return id_of(address, offsetof(struct address, unused));
}

static struct id key_of(const struct endpoint *peer)
{
	return peer->node ? node_key(peer->node) : address_key(&peer->address);
}

struct link *links_find(uint64_t node)
{
	return idmap_get(&links.all, node_key(node));
}

struct greeting links_greeting(uint64_t node)
{
	return (struct greeting){ .version = WIRE_VERSION,
				  .port = net.setup.listen.port,
				  .from = net.setup.node,
				  .to = node,
				  .serial = ++net.serial,
				  .lost = (uintptr_t)idmap_get(&links.lost, node_key(node)) };
}

static void drop_alias(struct link *link)
{
	if (link->has_alias)
		idmap_take(&links.by_alias, address_key(&link->alias));
	link->has_alias = false;
}

static void set_alias(struct link *link, const struct address *alias)
{
	drop_alias(link);
	link->alias = *alias;
	link->has_alias = true;
	idmap_put(&links.by_alias, address_key(alias), link);
}

struct link *links_add(const struct endpoint *peer)
{
	struct link *link = xalloc(sizeof(*link));

	link->peer = *peer;
	link->first_serial = net.serial + 1;
	idmap_put(&links.all, key_of(peer), link);
	if (!peer->node)
		set_alias(link, &peer->address);
	return link;
}

static void drop_held(struct link *link)
{
	links.held -= netbuf_length(&link->held);
	netbuf_clear(&link->held);
}

/* All but its place in links.all. */
static void release(struct link *link)
{
	if (link->up)
		idmap_put(&links.lost, node_key(link->peer.node),
			  (void *)(uintptr_t)link->peer_serial);
	drop_alias(link);
	drop_held(link);
	conn_close(link->conn);
	conn_close(link->heir);
	free(link);
}

static void destroy(struct link *link)
{
	idmap_take(&links.all, key_of(&link->peer));
	release(link);
}

bool links_name(struct link *link, uint64_t node)
{
	struct link *known = links_find(node);
	struct address alias = link->alias;

	if (!known) {
		idmap_take(&links.all, key_of(&link->peer));
		link->peer.node = node;
		link->first_serial = net.serial + 1;
		idmap_put(&links.all, key_of(&link->peer), link);
		return true;
	}
	if (known->up) {
		conn_put_frames(known->conn, &link->held);
	} else {
		netbuf_append(&known->held, link->held.data, link->held.tail);
		links.held += link->held.tail;
	}
	destroy(link);
	set_alias(known, &alias);
	return false;
}

void links_bring_up(struct link *link, uint64_t peer_serial)
{
	link->up = true;
	link->peer_serial = peer_serial;
	idmap_take(&links.lost, node_key(link->peer.node));
	conn_put_frames(link->conn, &link->held);
	drop_held(link);
}

void links_break(struct link *link, enum link_end how, const char *fmt, ...)
{
	struct endpoint peer = link->peer;
	struct conn *heir = link->heir;
	char why[CAUSE_MAX];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(why, sizeof(why), fmt, ap);
	va_end(ap);
	link->heir = NULL;
	destroy(link);
	/* First, so that what the callback sends goes there. Its frames are a round trip away. */
	if (heir)
		greet_welcome(links_add(&peer), heir);
	net.setup.events.broke(&peer, how, why);
}

bool links_redial(struct link *link)
{
	if (link->dials >= DIALS_MAX)
		return false;
	conn_close(link->conn);
	link->conn = NULL;
	link->greeted = false;
	link->dial_at = net_deadline(REDIAL_PAUSE << link->dials);
	return true;
}

static uint64_t dial_limit(void)
{
	return MAX(net.patience, GREETING_LIMIT);
}

static void dial(struct link *link)
{
	if (!link->deadline)
		link->deadline = net_deadline(dial_limit());
	link->conn = conn_dial(&link->peer.address, &link->dial_error);
	if (!link->conn) {
		link->dial_at = net_deadline(SOCKET_PAUSE);
		return;
	}
	link->dials++;
	conn_claim(link->conn, link);
}

void links_flush(void)
{
	struct link *link;
	uint64_t now;

	if (!links.undialled)
		return;
	links.undialled = false;
	now = now_ns();
	idmap_for_each(link, &links.all)
		if (!link->conn && net_due(link->dial_at, now))
			dial(link);
}

static void give_up(struct link *link)
{
	double seconds = (double)dial_limit() / SEC;

	if (link->heir && !link->forsaken)
		greet_welcome(link, link->heir);
	else if (!link->conn && link->dial_error)
		links_break(link, LINK_SILENT, "cannot open a socket: %s",
			    strerror(link->dial_error));
	else if (link->conn && link->conn->connected)
		links_break(link, LINK_SILENT,
			    "it took the connection, but did not answer as a filch node in %g s",
			    seconds);
	else
		links_break(link, LINK_SILENT, "no answer in %g s", seconds);
}

static bool is_overdue(const struct link *link, uint64_t now)
{
	return link && !link->up && link->deadline && net_due(link->deadline, now);
}

void links_expire(uint64_t now)
{
	size_t count = 0, room = 0;
	struct id *overdue = NULL;
	struct link *link;

	/* By key, since a callback may add and drop links. */
	idmap_for_each(link, &links.all) {
		links.undialled |= !link->conn;
		if (!is_overdue(link, now))
			continue;
		overdue = xgrow(overdue, count, &room, sizeof(*overdue));
		overdue[count++] = key_of(&link->peer);
	}
	for (size_t i = 0; i < count; i++) {
		link = idmap_get(&links.all, overdue[i]);
		if (is_overdue(link, now))
			give_up(link);
	}
	free(overdue);
}

void net_send(const struct endpoint *to, const void *head, size_t head_size, const void *body,
	      size_t body_size)
{
	struct link *link = idmap_get(to->node ? &links.all : &links.by_alias, key_of(to));

	if (!link) {
		link = links_add(to);
		links.undialled = true;
	}
	if (link->up) {
		conn_put(link->conn, FRAME_DATA, head, head_size, body, body_size);
		return;
	}
	links.held -= netbuf_length(&link->held);
	frame_append(&link->held, FRAME_DATA, head, head_size, body, body_size);
	links.held += netbuf_length(&link->held);
}

size_t net_backlog(uint64_t node)
{
	const struct link *link;

	if (!node)
		return links.held + conns_backlog();
	link = links_find(node);
	if (!link)
		return 0;
	return link->up ? link->conn->backlog : netbuf_length(&link->held);
}

void net_drop(uint64_t node)
{
	struct link *link = links_find(node);

	if (link)
		destroy(link);
}

void net_rename(uint64_t node)
{
	struct link *link;

	idmap_for_each(link, &links.all)
		release(link);
	idmap_clear(&links.all);
	if (node != net.setup.node)
		idmap_clear(&links.lost);
	net.setup.node = node;
}
