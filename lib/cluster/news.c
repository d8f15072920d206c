// SPDX-License-Identifier: MIT
/*
 * News goes to the grandparent, and from there by id: each node looks up the task's nearest
 * ancestor that it runs or has lent. A node that knows of none passes the news to the broker,
 * which has the root. So a parent and a grandparent may die together.
 */
#include "cluster/loans.h"
#include "cluster/members.h"
#include "recovery/hub.h"

#define HOPS_MAX 64

static void forward(struct peer *to, struct wire_task news, bool point)
{
	struct row *row = table_find(news.id);
	struct fact_task link;

	if (!to || !row || !row->fact || news.hops++ == HOPS_MAX)
		return;
	parcel_chain(to, row->parent);
	if (point && row_value(row))
		link_of(row_value(row), &link);
	if (point)
		post_to(to,
			&task_at(row_value(row) ? &link : (const void *)row->fact,
				 cluster.self.node)
				 ->head,
			NULL, 0);
	else
		parcel_tree(to, row, news.for_all);
	post_to(to, &news.head, NULL, 0);
	keep_tree(news.id, INHERITANCE_NS);
}

/* Parts of the tree may be lent already. */
static void land(const struct row *top, struct wire_task news)
{
	cluster.host->refresh();
	news.dead = 0;
	for (const struct row *row = top; row && !news.for_all;) {
		uint64_t holder = lend_holder(row->id);

		news.id = news.aim = row->id;
		if (holder && !LIST_EMPTY(&row->children))
			forward(peer_of(holder), news, false);
		row = holder ? table_next_beside(top, row) : table_next_below(top, row);
	}
}

/*
 * Returns the node that the news is for: ours, if it has arrived. Old rows can point in a circle,
 * so each hop must aim at a nearer ancestor than the last.
 */
static uint64_t addressee(const struct row *row, struct wire_task *news, uint64_t sender)
{
	struct id aimed_at = news->aim;

	/* News of a task that we run itself is about its parts. */
	if (!hub_entry(row->id) || lend_holder(row->id) || row_holder(row))
		row = row->parent;
	for (; row; row = row->parent) {
		uint64_t holder = lend_holder(row->id);

		news->aim = row->id;
		/* The first that the grandparent hears of the death may be this. */
		if (holder && holder == news->dead) {
			lend_lose(holder, true);
			return cluster.self.node;
		}
		if (hub_entry(row->id))
			return holder && holder != sender ? holder : cluster.self.node;
		if (id_equal(row->id, aimed_at))
			break;
		holder = row_holder(row);
		if (holder != sender && holder != news->dead && peer_of(holder))
			return holder;
	}
	news->aim = (struct id){ 0 };
	/* The broker would only send it down the same way again, to us: an heir, with no entry. */
	return roll.count && !news->past_broker ? roll.list[0].node : cluster.self.node;
}

static void route(struct wire_task news, uint64_t sender, bool point)
{
	uint64_t node = table_find(news.id) ? addressee(table_find(news.id), &news, sender) : 0;

	if (node == cluster.self.node && table_find(news.id)) {
		land(table_find(news.id), news);
	} else if (!news.for_all && node != sender) {
		cluster.counts.relayed += !!sender;
		news.past_broker |= is_broker();
		forward(peer_of(node), news, point);
	}
}

static void dispatch(struct id id, uint64_t node, uint64_t dead, bool point)
{
	struct wire_task news = { .head = HEAD(WIRE_NEWS, news), .id = id, .dead = dead };

	keep_tree(id, INHERITANCE_NS);
	if (peer_of(node))
		forward(peer_of(node), news, point);
	else
		route(news, 0, point);
}

void news_send(struct id id, uint64_t node, uint64_t dead)
{
	dispatch(id, node, dead, false);
}

void news_point(struct id id, uint64_t node, uint64_t dead)
{
	dispatch(id, node, dead, true);
}

static void spread(struct wire_task news, uint64_t sender)
{
	for (size_t i = 1; is_broker() && i < roll.count; i++)
		if (roll.list[i].node != sender)
			forward(peer_at(&roll.list[i]), news, false);
}

void news_broadcast(struct id id, uint64_t dead)
{
	struct wire_task news = {
		.head = HEAD(WIRE_NEWS, news), .id = id, .dead = dead, .for_all = true
	};

	forward(broker_peer(), news, false);
	spread(news, 0);
	route(news, 0, false);
}

void news_receive(struct peer *from, const struct wire_task *news)
{
	keep_tree(news->id, INHERITANCE_NS);
	if (news->for_all)
		spread(*news, from->at.node);
	route(*news, from->at.node, false);
}
