// SPDX-License-Identifier: MIT
/*
 * A loan whose lender has died is an orphan. With the policy "inherit" it runs on, and tells the
 * grandparent where it is. With "salvage" it is stopped, and its finished parts go to all.
 */
#include <stdlib.h>

#include "cluster/fetch.h"
#include "cluster/loans.h"
#include "cluster/members.h"
#include "recovery/blobs.h"
#include "recovery/hub.h"

/* A result that went out this long before the lender's last sign of life has reached its heir. */
#define SAFE_AFTER_NS (200 * MSEC)

struct borrowed {
	struct fact_task *task;
	uint32_t depth;
	uint64_t lender, grandparent; /* the root's lender is 0 */
	uint64_t cut_at;	      /* when the link to the lender broke; 0 while it holds */
	bool mourned;		      /* its lender's death has been acted on */
	bool due;		      /* its entry has ended, or it is to be @stopped */
	bool stopped;
	struct fact_result *result;
	struct borrowed *next_due;
};

struct returned {
	struct id id;
	uint64_t lender, grandparent, when;
};

static NODE_STATE struct {
	struct idmap open;
	struct borrowed *due;
	struct returned *returned;
	size_t nr_returned, room;
} loans;

static size_t args_size(const struct fact_task *task)
{
	return task->head.size - sizeof(*task);
}

static struct borrowed *open_loan(const struct fact_task *task)
{
	struct borrowed *loan = idmap_get(&loans.open, task->id);

	if (loan)
		return loan;
	loan = xalloc(sizeof(*loan));
	loan->task = xmemdup(task, task->head.size);
	loan->task->thief = WHO_DOCK;
	loan->task->victim = 0;
	loan->task->stream = 0;
	blobs_pin(task->args, args_size(task), 1);
	idmap_put(&loans.open, task->id, loan);
	return loan;
}

static void free_loan(struct borrowed *loan)
{
	blobs_pin(loan->task->args, args_size(loan->task), -1);
	if (loan->result)
		blobs_pin(loan->result->value, value_size(loan->result), -1);
	free(loan->result);
	free(loan->task);
	free(loan);
}

static struct peer *lender_of(const struct borrowed *loan)
{
	return loan->cut_at ? NULL : peer_find(loan->lender);
}

/* Two live parents: the task's ancestor runs twice. Neither may hang. */
static void attach(struct borrowed *loan, const struct peer *lender)
{
	struct row *row = table_find(loan->task->id);

	if (lender_of(loan) && lender_of(loan) != lender)
		post_note(lender_of(loan), WIRE_RETURN, loan->task->id);
	loan->lender = lender->at.node;
	loan->cut_at = 0;
	loan->mourned = false;
	if (row)
		row->lender = loan->lender;
	fetch_note_origin(loan->lender, loan->task->args, args_size(loan->task));
}

static void dock(const struct borrowed *loan, bool replay)
{
	const struct row *row;

	hub_assign(loan->task);
	row = table_find(loan->task->id);
	cluster.host->dock(&(struct cargo){
		loan->task, replay || (row && !LIST_EMPTY(&row->children)), loan->depth });
}

/* Like any task, the root may be running on another node, or have come here from a dead lead. */
void borrow_root(void)
{
	struct borrowed *loan = idmap_get(&loans.open, cluster.root->id);
	const struct row *row = table_find(cluster.root->id);

	if (loan && loan->cut_at && !loan->due)
		loan->lender = loan->cut_at = 0;
	if (loan || row_result(row))
		return;
	loan = open_loan(cluster.root);
	if (row && lend_holds(row))
		lend_seek(row);
	else
		dock(loan, false);
}

static void give_back(struct peer *to, struct id id)
{
	const struct row *row = table_find(id);

	if (row) {
		parcel_tree(to, row, false);
		keep_tree(id, 0);
	}
	post_note(to, WIRE_RETURN, id);
}

/*
 * Passed on from dock to dock, a task could come round to a node that already waits for it. So one
 * that no worker here has started goes back to its lender.
 */
bool borrow_decline(struct id id)
{
	struct borrowed *loan = idmap_get(&loans.open, id);

	if (!loan || loan->due || !lender_of(loan))
		return false;
	idmap_take(&loans.open, id);
	hub_release(id);
	give_back(lender_of(loan), id);
	/* Our heir must not take it for one that we were running. */
	table_add(&task_at(loan->task, 0)->head);
	free_loan(loan);
	cluster.counts.borrowed--;
	return true;
}

static bool runs_here(struct id id)
{
	return hub_entry(id) && hub_entry(id)->task->thief != WHO_ABROAD;
}

static void take_loan(struct peer *from, const struct wire_lend *lend)
{
	const struct fact_task *task = (const void *)(lend + 1);
	struct borrowed *loan = idmap_get(&loans.open, task->id);
	bool known = runs_here(task->id) || (loan && loan->due);

	hunger_fed(from);
	if (!cluster.root || !id_equal(lend->root, cluster.root->id) ||
	    cluster.standing != MEMBER || row_result(table_find(task->id))) {
		give_back(from, task->id);
		return;
	}
	loan = open_loan(task);
	loan->grandparent = lend->grandparent;
	loan->depth = lend->depth;
	cluster.counts.borrowed++;
	/* If we have lent it too, its holder may be waiting for this lender. */
	lend_cancel(task->id, true, 0);
	if (!known)
		dock(loan, lend->replay);
	attach(loan, from);
}

static void answer_want(struct peer *from, const struct wire_task *want)
{
	struct borrowed *loan = idmap_get(&loans.open, want->id);

	if (want->dead)
		mirror_inherit(want->dead, false);
	if (!loan && cluster.root && runs_here(want->id))
		loan = open_loan(hub_entry(want->id)->task);
	if (!loan || (!loan->due && !runs_here(want->id) && loan->lender != from->at.node)) {
		give_back(from, want->id);
		return;
	}
	cluster.counts.inherited += loan->lender != from->at.node;
	attach(loan, from);
}

static void make_due(struct borrowed *loan)
{
	if (loan->due)
		return;
	loan->due = true;
	loan->next_due = loans.due;
	loans.due = loan;
}

void borrow_closed(struct id id, const struct fact_result *result)
{
	struct borrowed *loan = idmap_get(&loans.open, id);

	if (!loan || loan->result)
		return;
	if (result) {
		loan->result = xmemdup(result, result->head.size);
		blobs_pin(result->value, value_size(result), 1);
	}
	make_due(loan);
}

static void stop(struct borrowed *loan)
{
	loan->stopped = true;
	make_due(loan);
}

static void detach(struct borrowed *loan)
{
	loan->cut_at = loan->cut_at ? loan->cut_at : cluster.now + 1;
}

void borrow_receive(struct peer *from, const struct message *message)
{
	const struct wire_task *about = (const void *)message;
	struct borrowed *loan;

	if (message->kind == WIRE_LEND) {
		take_loan(from, (const void *)message);
	} else if (message->kind == WIRE_WANT) {
		answer_want(from, about);
	} else if ((loan = idmap_get(&loans.open, about->id)) && lender_of(loan) == from) {
		detach(loan);
		loan->mourned = true;
		loan->lender = about->dead;
		stop(loan);
	}
}

static bool lies_under(struct id id, struct id top)
{
	const struct row *row = table_find(id);

	while (row && !id_equal(row->id, top))
		row = row->parent;
	return row || id_equal(id, top);
}

/* Nothing unwinds a task, so the workers that have a part of it are ended. */
static void stop_under(const struct borrowed *loan)
{
	const struct entry *entry, *next;

	for (entry = hub_next(NULL); entry; entry = next) {
		struct id id = entry->task->id;
		uint32_t thief = entry->task->thief;

		next = hub_next(entry);
		/* One that came back to us has a lender of its own, who will recall it. */
		if (!lies_under(id, loan->task->id) ||
		    (!id_equal(id, loan->task->id) && idmap_get(&loans.open, id)))
			continue;
		if (thief == WHO_ABROAD)
			lend_cancel(id, false, loan->mourned ? loan->lender : 0);
		else if (thief != WHO_DOCK)
			cluster.host->evict(thief);
		hub_release(id);
	}
}

static void send_result(struct borrowed *loan)
{
	struct peer *lender = lender_of(loan);
	struct id id = loan->task->id;

	if (!lender) {
		if (loan->lender)
			news_send(id, loan->grandparent, loan->lender);
		return;
	}
	parcel_value(lender, loan->result);
	post_note(lender, WIRE_RETURN, id);
	loans.returned =
		xgrow(loans.returned, loans.nr_returned, &loans.room, sizeof(struct returned));
	loans.returned[loans.nr_returned++] =
		(struct returned){ id, loan->lender, loan->grandparent, cluster.now };
}

static void settle(struct borrowed *loan)
{
	struct id id = loan->task->id;

	if (row_result(table_find(id)))
		borrow_closed(id, row_result(table_find(id)));
	if (!loan->result && !loan->stopped && !loan->cut_at) {
		/* It died with a worker. */
		loan->due = false;
		if (!runs_here(id))
			dock(loan, true);
		return;
	}
	if (loan->result) {
		send_result(loan);
	} else {
		stop_under(loan);
		cluster.counts.salvaged++;
		if (lender_of(loan))
			give_back(lender_of(loan), id);
		else if (loan->lender && cluster.rules.orphans == ORPHANS_SALVAGE)
			news_broadcast(id, loan->lender);
		else if (loan->lender)
			news_send(id, loan->grandparent, loan->lender);
	}
	idmap_take(&loans.open, id);
	free_loan(loan);
}

bool borrow_due(void)
{
	return loans.due;
}

void borrow_step(void)
{
	while (loans.due) {
		struct borrowed *loan;

		/* A result can overtake the facts that it relies on, in another worker's queue. */
		cluster.host->catch_up();
		loan = loans.due;
		loans.due = loan->next_due;
		settle(loan);
	}
}

/* If no node has the blob, whatever made it must run again: so the task goes back. */
bool borrow_awaits(uint32_t worker, struct id blob)
{
	enum fetched state = fetch_argument(blob);
	const struct row *row;
	struct id id;

	if (state != UNFETCHABLE)
		return state == FETCHING;
	id = cluster.host->running(worker);
	for (row = table_find(id); !idmap_get(&loans.open, id) && row && row->parent; id = row->id)
		row = row->parent;
	if (!idmap_get(&loans.open, id) || id_equal(id, cluster.root->id))
		return false;
	stop(idmap_get(&loans.open, id));
	return true;
}

static bool is_adopted(const struct borrowed *loan)
{
	return hub_entry(loan->task->id) && hub_entry(loan->task->id)->waiter;
}

static void orphan(struct borrowed *loan)
{
	loan->mourned = true;
	if (cluster.rules.orphans == ORPHANS_SALVAGE && !is_adopted(loan))
		stop(loan);
	else if (!loan->due)
		news_point(loan->task->id, loan->grandparent, loan->lender);
}

/* Results that the lender may never have passed on. */
static void return_again(uint64_t node)
{
	const struct peer *peer = peer_find(node);
	size_t kept = 0;

	for (size_t i = 0; i < loans.nr_returned; i++) {
		struct returned *returned = &loans.returned[i];

		if (returned->lender != node)
			loans.returned[kept++] = *returned;
		else if (!peer || returned->when + SAFE_AFTER_NS > peer->heard_at)
			news_send(returned->id,
				  returned->grandparent == node ? 0 : returned->grandparent, 0);
	}
	loans.nr_returned = kept;
}

void borrow_lose(uint64_t node, bool dead)
{
	struct borrowed *loan;

	idmap_for_each(loan, &loans.open) {
		if (loan->lender != node)
			continue;
		detach(loan);
		if (dead && !loan->mourned)
			orphan(loan);
	}
	if (dead)
		return_again(node);
}

void borrow_chores(void)
{
	struct borrowed *loan;
	size_t kept = 0;

	idmap_for_each(loan, &loans.open) {
		keep_tree(loan->task->id, 0);
		/* No twin has asked for it, so none will. */
		if (loan->cut_at && loan->cut_at + INHERITANCE_NS < cluster.now &&
		    !is_adopted(loan))
			stop(loan);
	}
	for (size_t i = 0; i < loans.nr_returned; i++) {
		const struct returned *returned = &loans.returned[i];
		const struct peer *peer = peer_find(returned->lender);

		if (cluster.now > returned->when + 2 * cluster.rules.lease_ns ||
		    (peer && peer->heard_at > returned->when + SAFE_AFTER_NS))
			continue;
		keep_tree(returned->id, 0);
		loans.returned[kept++] = *returned;
	}
	loans.nr_returned = kept;
}

size_t borrow_count(void)
{
	return loans.open.count;
}

void borrow_clear(void)
{
	struct borrowed *loan;

	idmap_for_each(loan, &loans.open)
		free_loan(loan);
	idmap_clear(&loans.open);
	loans.due = NULL;
	loans.nr_returned = 0;
}
