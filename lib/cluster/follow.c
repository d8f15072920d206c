// SPDX-License-Identifier: MIT
/*
 * A result brings its output along. But the lead need not wait for that: it keeps asking about
 * the few unfinished tasks that the output has come to. Nothing else depends on the answers.
 */
#include <stdlib.h>

#include "cluster/lead.h"
#include "cluster/loans.h"
#include "cluster/members.h"
#include "recovery/show.h"
#include "recovery/text.h"

#define PERIOD_NS (50 * MSEC)

struct view {
	struct id task;
	struct glimpse seen;
	uint64_t named, node; /* the holder by its parent's word, and by its own */
	uint64_t child_node, asked_at, true_at;
};

static NODE_STATE struct {
	struct idmap views;
	uint64_t due_at;
} follow;

static struct glimpse seen_elsewhere(struct id task)
{
	const struct view *view = idmap_get(&follow.views, task);

	return view ? view->seen : (struct glimpse){ 0 };
}

void follow_start(void)
{
	show_follow(seen_elsewhere);
}

static void answer(struct peer *from, const struct wire_glimpse *peek)
{
	struct glimpse seen = glimpse_of(peek->task);
	uint64_t at = seen.stream == peek->stream ? peek->at : 0;
	struct wire_glimpse reply = { HEAD(WIRE_GLIMPSE, reply),
				      peek->task,
				      seen.waits_for,
				      seen.stream,
				      seen.waits_at,
				      lend_holder(seen.stream ? seen.waits_for : peek->task) };

	if (seen.stream && !reply.node)
		reply.node = cluster.self.node;
	post_span(from, &(struct span){ seen.stream, at, text_end(seen.stream, at) });
	post_to(from, &reply.head, NULL, 0);
}

void follow_receive(struct peer *from, const struct wire_glimpse *message)
{
	struct view *view = idmap_get(&follow.views, message->task);

	if (message->head.kind == WIRE_PEEK) {
		answer(from, message);
		return;
	}
	if (!view || view->node != from->at.node)
		return;
	if (message->stream || !message->node)
		view->true_at = view->asked_at;
	view->asked_at = 0;
	if (message->stream) {
		view->seen = (struct glimpse){ message->stream, message->at, message->waits_for };
		view->child_node = message->node;
	} else {
		view->node = message->node ? message->node : view->named;
	}
}

static void peek(struct view *view, uint64_t named, const struct span *rest)
{
	struct wire_glimpse question = { .head = HEAD(WIRE_PEEK, question),
					 .task = view->task,
					 .stream = rest->stream,
					 .at = text_end(rest->stream, rest->from) };

	if (named != view->named) {
		view->named = view->node = named;
		view->asked_at = 0;
	}
	if (!peer_of(view->node) ||
	    (view->asked_at && cluster.now < view->asked_at + cluster.rules.lease_ns))
		return;
	view->asked_at = cluster.now;
	post_to(peer_of(view->node), &question.head, NULL, 0);
}

uint64_t follow_step(void)
{
	struct idmap old = follow.views;
	struct view *view = NULL;
	struct span rest;
	struct id task;

	if (!cluster.root || !is_broker() || roll.count < 2)
		return NEVER_NS;
	if (cluster.now < follow.due_at)
		return follow.due_at;
	follow.views = (struct idmap){ 0 };
	for (size_t level = 0; show_next_trusted(&level, &task, &rest);) {
		uint64_t named = lend_holder(task) ? lend_holder(task) :
				 view		   ? view->child_node :
						     0;

		view = glimpse_of(task).stream ? NULL : idmap_take(&old, task);
		if (glimpse_of(task).stream || idmap_get(&follow.views, task))
			continue;
		view = view ? view : xmemdup(&(struct view){ .task = task }, sizeof(*view));
		idmap_put(&follow.views, task, view);
		peek(view, named, &rest);
	}
	idmap_for_each(view, &old)
		free(view);
	idmap_clear(&old);
	return follow.due_at = cluster.now + PERIOD_NS;
}

bool cluster_has_followed(uint64_t since)
{
	const struct view *view;

	follow.due_at = 0;
	if (follow_step() == NEVER_NS)
		return true;
	idmap_for_each(view, &follow.views)
		if (view->true_at < since && peer_of(view->node))
			return false;
	return true;
}
