// SPDX-License-Identifier: MIT
/*
 * When a holder's link breaks, we ask it again; then its heir, which has its steal queue and so
 * returns the result or the finished parts; and failing that, the parent makes a twin unaided.
 */
#include <stdlib.h>

#include "cluster/loans.h"
#include "cluster/members.h"
#include "recovery/hub.h"

struct lent {
	struct id id;
	uint64_t holder;
	bool asked_again, with_heir;
	struct lent *next; /* among those that have ended */
};

static NODE_STATE struct {
	struct idmap open;
	struct lent *ended;
} loans;

static struct lent *open_loan(const struct fact_task *task, uint64_t holder)
{
	struct lent *loan = xalloc(sizeof(*loan));

	*loan = (struct lent){ .id = task->id, .holder = holder };
	idmap_put(&loans.open, task->id, loan);
	hub_assign(task_at(task, holder));
	return loan;
}

static void tell(struct peer *peer, enum wire_kind kind, struct id id, uint64_t dead)
{
	struct wire_task about = { .head = HEAD(kind, about), .id = id, .dead = dead };

	if (peer)
		post_to(peer, &about.head, NULL, 0);
}

void lend(struct peer *to, const struct cargo *cargo)
{
	const struct fact_task *task = cargo->task;
	struct wire_lend lend = { .head = { WIRE_LEND, sizeof(lend) + task->head.size },
				  .root = cluster.root->id,
				  .replay = cargo->replay,
				  .depth = cargo->depth };
	struct row *row;

	open_loan(task, to->at.node);
	row = table_find(task->id);
	parcel_bests(to);
	if (row) {
		parcel_chain(to, row);
		lend.grandparent = row->parent->lender;
		for (const struct row *child = LIST_FIRST(&row->children); child;
		     child = LIST_NEXT(child, sibling))
			parcel_tree(to, child, false);
	}
	post_to(to, &lend.head, task, task->head.size);
	cluster.counts.lent++;
}

bool lend_holds(const struct row *row)
{
	uint64_t node = cluster.root && row_holder(row) ? roll_heir(row_holder(row)) : 0;

	return node && node != cluster.self.node;
}

void lend_seek(const struct row *row)
{
	uint64_t was = row_holder(row), holder = roll_heir(was);
	struct lent *loan = open_loan((const void *)row->fact, holder);

	loan->with_heir = holder != was;
	tell(peer_of(holder), WIRE_WANT, loan->id, loan->with_heir ? was : 0);
}

uint64_t lend_holder(struct id id)
{
	const struct lent *loan = idmap_get(&loans.open, id);

	return loan && !loan->with_heir ? loan->holder : 0;
}

/* The result may have come by another way, and then the holder works in vain. */
void lend_closed(struct id id)
{
	struct lent *loan = idmap_take(&loans.open, id);

	if (loan) {
		loan->next = loans.ended;
		loans.ended = loan;
	}
}

void lend_step(void)
{
	for (struct lent *loan; (loan = loans.ended); free(loan)) {
		loans.ended = loan->next;
		tell(peer_of(loan->holder), WIRE_RECALL, loan->id, 0);
	}
}

static void forget_holder(struct id id)
{
	const struct row *row = table_find(id);

	if (row && row_holder(row))
		table_add(&task_at((const void *)row->fact, 0)->head);
}

void lend_cancel(struct id id, bool quietly, uint64_t dead)
{
	struct lent *loan = idmap_take(&loans.open, id);

	if (loan && !quietly)
		tell(peer_of(loan->holder), WIRE_RECALL, id, dead);
	free(loan);
}

static void make_twin(const struct lent *loan)
{
	struct id id = loan->id;

	cluster.counts.twins += loan->asked_again || loan->with_heir;
	lend_cancel(id, true, 0);
	forget_holder(id);
	hub_release(id);
}

void lend_returned(struct peer *from, struct id id)
{
	const struct lent *loan = idmap_get(&loans.open, id);

	if (loan && loan->holder == from->at.node)
		make_twin(loan);
}

void lend_repaid(struct peer *from, struct id id)
{
	const struct lent *loan = idmap_get(&loans.open, id);

	if (loan && loan->holder == from->at.node)
		lend_cancel(id, true, 0);
}

static uint64_t successor(uint64_t node)
{
	for (size_t i = 0; i < roll.count; i++)
		if (roll.list[i].node == node)
			return roll.list[(i + 1) % roll.count].node;
	return roll_heir(node);
}

static void move_on(struct lent *loan, bool dead)
{
	uint64_t was = loan->holder;

	if (!dead && !loan->asked_again && peer_of(was)) {
		loan->asked_again = true;
		tell(peer_of(was), WIRE_WANT, loan->id, 0);
		return;
	}
	loan->holder = loan->with_heir ? 0 : successor(was);
	loan->with_heir = loan->asked_again = true;
	if (loan->holder == cluster.self.node)
		mirror_inherit(was, false);
	if (peer_of(loan->holder))
		tell(peer_of(loan->holder), WIRE_WANT, loan->id, was);
	else
		make_twin(loan);
}

void lend_lose(uint64_t node, bool dead)
{
	struct id *ids = xalloc((loans.open.count + 1) * sizeof(*ids));
	struct lent *loan;
	size_t count = 0;

	idmap_for_each(loan, &loans.open)
		if (loan->holder == node)
			ids[count++] = loan->id;
	while (count)
		if ((loan = idmap_get(&loans.open, ids[--count])))
			move_on(loan, dead);
	free(ids);
}

size_t lend_count(void)
{
	return loans.open.count;
}

void lend_clear(void)
{
	struct lent *loan;

	idmap_for_each(loan, &loans.open)
		free(loan);
	idmap_clear(&loans.open);
	for (; (loan = loans.ended); free(loan))
		loans.ended = loan->next;
}
