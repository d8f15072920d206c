// SPDX-License-Identifier: MIT
#include "recovery/table.h"

#include <stdlib.h>

#include "recovery/blobs.h"

static NODE_STATE struct {
	struct idmap rows;
	/* Loose rows hang under these three. */
	struct row young, old, spared;
	/* The rows that have facts. Among them, a row without one marks how far each sink has got.
	 */
	TAILQ_HEAD(, row) by_age;
	struct row *cursors[NR_SINKS];
	uint64_t bytes;
	bool (*transient)(const struct fact_result *result);
} table = { .by_age = TAILQ_HEAD_INITIALIZER(table.by_age) };

struct row *table_find(struct id id)
{
	return idmap_get(&table.rows, id);
}

void table_prefetch(const struct fact_task *task)
{
	idmap_prefetch(&table.rows, task->id);
	idmap_prefetch(&table.rows, task->parent);
}

static void hang(struct row *row, struct row *parent)
{
	if (row->parent)
		LIST_REMOVE(row, sibling);
	row->parent = parent;
	LIST_INSERT_HEAD(&parent->children, row, sibling);
}

static void move_children(struct row *from, struct row *to)
{
	while (!LIST_EMPTY(&from->children))
		hang(LIST_FIRST(&from->children), to);
}

static struct row *find_or_make(struct id id)
{
	struct row *row = table_find(id);

	if (row)
		return row;
	row = xalloc(sizeof(*row));
	row->id = id;
	idmap_put(&table.rows, id, row);
	if (!is_anchor(id))
		hang(row, &table.young);
	return row;
}

static void pin(const struct message *fact, int change)
{
	const struct fact_result *result = (const void *)fact;

	if (fact && has_value(fact))
		blobs_pin(result->value, value_size(result), change);
}

static void set_fact(struct row *row, const struct message *fact)
{
	pin(fact, 1);
	pin(row->fact, -1);
	table.bytes += fact ? fact->size : 0;
	table.bytes -= row->fact ? row->fact->size : 0;
	if (row->fact)
		TAILQ_REMOVE(&table.by_age, row, by_age);
	free(row->fact);
	row->fact = fact ? xmemdup(fact, fact->size) : NULL;
	if (fact)
		TAILQ_INSERT_TAIL(&table.by_age, row, by_age);
}

static void drop_leaf(struct row *row)
{
	if (row->parent)
		LIST_REMOVE(row, sibling);
	idmap_take(&table.rows, row->id);
	set_fact(row, NULL);
	free(row);
}

/* Without recursion: trees are as deep as users' are. */
static void drop_below(struct row *top)
{
	struct row *row = top;

	while (row != top || !LIST_EMPTY(&top->children)) {
		struct row *next = LIST_FIRST(&row->children);

		if (!next) {
			next = row->parent;
			drop_leaf(row);
		}
		row = next;
	}
}

void table_drop(struct row *row)
{
	drop_below(row);
	drop_leaf(row);
}

void table_judge_by(bool (*transient)(const struct fact_result *result))
{
	table.transient = transient;
}

void table_demote(struct row *row)
{
	struct fact_task link;

	link_of(row_result(row), &link);
	row->transient = false;
	if (LIST_EMPTY(&row->children))
		drop_leaf(row);
	else
		set_fact(row, &link.head);
}

static void retire_below(struct row *row)
{
	struct row *child, *next;

	if (!row->transient)
		drop_below(row);
	for (child = LIST_FIRST(&row->children); child; child = next) {
		next = LIST_NEXT(child, sibling);
		if (child->transient)
			table_demote(child);
	}
}

static double rank_of(const struct message *fact)
{
	return ((const struct fact_result *)fact)->rank;
}

/* Drop a task's older checkpoint. Returns false if the one that it has is newer. */
static bool supersede(const struct row *task, const struct message *checkpoint)
{
	struct row *row;

	LIST_FOREACH(row, &task->children, sibling) {
		if (row->fact->kind != FACT_CHECKPOINT)
			continue;
		if (rank_of(row->fact) > rank_of(checkpoint))
			return false;
		table_drop(row);
		break;
	}
	return true;
}

static bool adds_nothing(const struct row *row, const struct message *fact)
{
	if (!row->fact)
		return false;
	if (fact->kind == FACT_BEST)
		return rank_of(fact) <= rank_of(row->fact);
	return has_value(row->fact) || fact->kind == FACT_LINK;
}

void table_add(const struct message *fact)
{
	/* Both kinds of fact start alike. */
	const struct fact_task *task = (const void *)fact;
	struct row *row = find_or_make(task->id), *parent;

	if (adds_nothing(row, fact))
		return;
	parent = find_or_make(task->parent);
	if ((!row->fact && row_result(parent)) ||
	    (fact->kind == FACT_CHECKPOINT && !supersede(parent, fact))) {
		table_drop(row);
		return;
	}
	if (!row->fact)
		hang(row, parent);
	set_fact(row, fact);
	if (fact->kind != FACT_RESULT)
		return;
	row->transient = table.transient && table.transient(row_result(row));
	retire_below(row);
}

void table_sweep(void)
{
	drop_below(&table.old);
	move_children(&table.young, &table.old);
}

void table_spare_loose(struct idmap *ids)
{
	struct row *row;

	if (!ids) {
		move_children(&table.spared, &table.old);
		return;
	}
	move_children(&table.young, &table.spared);
	LIST_FOREACH(row, &table.spared.children, sibling)
		idmap_put(ids, row->id, ids);
}

struct row *table_next_beside(const struct row *top, const struct row *row)
{
	while (row != top && !LIST_NEXT(row, sibling))
		row = row->parent;
	return row == top ? NULL : LIST_NEXT(row, sibling);
}

struct row *table_next_below(const struct row *top, const struct row *row)
{
	return LIST_EMPTY(&row->children) ? table_next_beside(top, row) :
					    LIST_FIRST(&row->children);
}

const struct row *table_next_unsaved(enum fact_sink sink)
{
	struct row *row;

	if (!table.cursors[sink])
		table_mark_all(sink, false);
	for (row = table.cursors[sink]; row && !row->fact;)
		row = TAILQ_NEXT(row, by_age);
	if (row) {
		TAILQ_REMOVE(&table.by_age, table.cursors[sink], by_age);
		TAILQ_INSERT_AFTER(&table.by_age, row, table.cursors[sink], by_age);
	}
	return row;
}

void table_mark_all(enum fact_sink sink, bool saved)
{
	if (table.cursors[sink])
		TAILQ_REMOVE(&table.by_age, table.cursors[sink], by_age);
	else
		table.cursors[sink] = xalloc(sizeof(struct row));
	if (saved)
		TAILQ_INSERT_TAIL(&table.by_age, table.cursors[sink], by_age);
	else
		TAILQ_INSERT_HEAD(&table.by_age, table.cursors[sink], by_age);
}

uint64_t table_bytes(void)
{
	return table.bytes;
}
