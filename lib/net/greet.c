// SPDX-License-Identifier: MIT
/* The greetings, by which two nodes settle on one connection; and what its end means. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "net/link.h"
#include "net/state.h"

#define FORSAKEN "the peer gave the link up, and dialled again"

static void answer(struct conn *conn, enum frame_kind kind)
{
	struct greeting greeting = links_greeting(conn->hello.from);

	conn_put(conn, kind, &greeting, sizeof(greeting), NULL, 0);
}

/* The accepting side */

void greet_welcome(struct link *link, struct conn *conn)
{
	conn_close(link->conn);
	if (link->heir != conn)
		conn_close(link->heir);
	link->heir = NULL;
	link->conn = conn;
	link->peer.address = conn->remote;
	link->peer.address.port = conn->hello.port;
	conn_claim(conn, link);
	answer(conn, FRAME_WELCOME);
	links_bring_up(link, conn->hello.serial);
}

static void make_heir(struct link *link, struct conn *conn)
{
	conn_close(link->heir);
	link->heir = conn;
	conn_claim(conn, link);
}

/* Whether the peer had this link up, though its welcome has not reached us, and gave it up. */
static bool was_lost(const struct link *link, const struct greeting *greeting)
{
	return greeting->lost >= link->first_serial;
}

static void admit(struct conn *conn)
{
	const struct greeting *hello = &conn->hello;
	struct link *link = links_find(hello->from);

	if (!link) {
		greet_welcome(links_add(&(struct endpoint){ .node = hello->from }), conn);
	} else if (hello->serial < (link->heir ? link->heir->hello.serial : link->peer_serial)) {
		/* It was overtaken by a later greeting, so the peer has abandoned it. */
		conn_close(conn);
	} else if (link->up || link->forsaken || was_lost(link, hello)) {
		make_heir(link, conn);
		link->forsaken = true;
		if (link->conn)
			conn_cut(link->conn);
		else
			links_break(link, LINK_SILENT, FORSAKEN);
	} else if (link->greeted && net.setup.node < hello->from) {
		/* The hellos have crossed, and the lower node's wins. */
		make_heir(link, conn);
	} else {
		greet_welcome(link, conn);
	}
}

static void turn_away(struct conn *conn, char *cause)
{
	conn_put(conn, FRAME_REFUSAL, cause, strnlen(cause, TERMS_MAX), NULL, 0);
	conn_close(conn);
	free(cause);
}

static void hear_hello(struct conn *conn, const struct greeting *hello, size_t size)
{
	char *cause;

	if (size >= sizeof(hello->version) && hello->version != WIRE_VERSION) {
		turn_away(conn, xformat("its filch speaks version %d on the wire, and ours version "
					"%u; use the same filch on every node",
					WIRE_VERSION, hello->version));
		return;
	}
	if (size < sizeof(*hello) || size > sizeof(*hello) + TERMS_MAX || !hello->from ||
	    !hello->serial) {
		conn_close(conn);
		return;
	}
	conn->hello = *hello;
	if (hello->to != net.setup.node || hello->from == net.setup.node) {
		answer(conn, FRAME_IDENTITY);
		return;
	}
	cause = net.setup.events.judge ? net.setup.events.judge(hello + 1, size - sizeof(*hello)) :
					 NULL;
	if (cause)
		turn_away(conn, cause);
	else
		admit(conn);
}

/* The dialling side */

void greet_hello(struct conn *conn)
{
	struct greeting hello = links_greeting(conn->link->peer.node);

	conn->link->greeted = hello.to;
	conn_put(conn, FRAME_HELLO, &hello, sizeof(hello), net.setup.terms, net.setup.terms_size);
}

static void hear_identity(struct link *link, uint64_t node)
{
	if (node == net.setup.node)
		links_break(link, LINK_CLOSED, "that is this node's own address");
	else if (link->peer.node || !node)
		links_break(link, LINK_CLOSED, "another node, %" PRIx64 ", is there now", node);
	else if (links_name(link, node))
		greet_hello(link->conn);
}

static void hear_welcome(struct link *link, const struct greeting *welcome)
{
	if (was_lost(link, welcome)) {
		links_break(link, LINK_SILENT, "the peer gave the link up as it was being made");
		return;
	}
	/* The peer abandoned its own dial when it welcomed ours. */
	if (!link->forsaken) {
		conn_close(link->heir);
		link->heir = NULL;
	}
	links_bring_up(link, welcome->serial);
}

static bool hear_answer(struct link *link, uint32_t kind, const void *body, size_t size)
{
	const struct greeting *greeting = body;
	bool whole = size == sizeof(*greeting) && greeting->serial;

	if (kind == FRAME_REFUSAL)
		links_break(link, LINK_REFUSED, "%.*s", (int)size, (const char *)body);
	else if (kind == FRAME_IDENTITY && whole)
		hear_identity(link, greeting->from);
	else if (kind == FRAME_WELCOME && whole && link->greeted)
		hear_welcome(link, greeting);
	else
		return false;
	return true;
}

/* Both */

void greet_frame(struct conn *conn, uint32_t kind, const void *body, size_t size)
{
	struct link *link = conn->link;
	bool current = link && conn == link->conn;

	if (current && link->up && kind == FRAME_DATA) {
		/* A copy, since the callback may drop the link. */
		struct endpoint from = link->peer;

		net.setup.events.frame(&from, body, size);
	} else if (!link && kind == FRAME_HELLO) {
		hear_hello(conn, body, size);
	} else if (!current || link->up || !hear_answer(link, kind, body, size)) {
		greet_ended(conn, EPROTO);
		conn_close(conn);
	}
}

static void report(struct link *link, int fault)
{
	switch (fault) {
	case TLS_OTHER_SECRET:
		links_break(link, LINK_REFUSED,
			    "it has another secret; give every node the same job's secret");
		break;
	case TLS_FOREIGN:
		links_break(link, LINK_CLOSED, "what answers there is not a filch node");
		break;
	case TLS_DAMAGED:
		links_break(link, LINK_SILENT, "a TLS record was damaged on its way");
		break;
	case EMSGSIZE:
		links_break(link, LINK_CLOSED, "it sent a frame over the limit of %zu KiB",
			    FRAME_MAX / KIB);
		break;
	case EPROTO:
		links_break(link, LINK_CLOSED, "it sent a frame of an unexpected kind");
		break;
	case EPIPE:
		links_break(link, LINK_CLOSED, "the peer closed the link");
		break;
	case ECONNREFUSED:
	case ECONNRESET:
		links_break(link, LINK_CLOSED, "%s", strerror(fault));
		break;
	default:
		links_break(link, LINK_SILENT, "%s", strerror(fault));
	}
}

void greet_ended(struct conn *conn, int fault)
{
	struct link *link = conn->link;

	if (!link)
		return;
	if (conn == link->heir)
		link->heir = NULL;
	else if (link->forsaken)
		links_break(link, LINK_SILENT, FORSAKEN);
	else if (link->heir)
		greet_welcome(link, link->heir);
	else if (link->up || (fault != EPIPE && fault != ECONNRESET))
		report(link, fault);
	/* A crowded port hangs up on peers too. One that is gone will refuse the next dial. */
	else if (!links_redial(link))
		links_break(link, LINK_SILENT, "it hangs up without answering as a filch node");
}
