// SPDX-License-Identifier: MIT
#include "recovery/table.h"

#include <stdlib.h>

static struct {
	struct idmap rows;
	/* Loose rows hang under these three. */
	struct row young, old, spared;
	TAILQ_HEAD(, row) unsaved;
	uint64_t bytes;
} table = { .unsaved = TAILQ_HEAD_INITIALIZER(table.unsaved) };

struct row *table_find(struct id id)
{
	return idmap_get(&table.rows, id);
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

static void mark(struct row *row, bool saved)
{
	if (saved == !row->unsaved.tqe_prev)
		return;
	if (saved) {
		TAILQ_REMOVE(&table.unsaved, row, unsaved);
		row->unsaved.tqe_prev = NULL;
	} else {
		TAILQ_INSERT_TAIL(&table.unsaved, row, unsaved);
	}
}

static void set_fact(struct row *row, const struct message *fact)
{
	table.bytes += fact ? fact->size : 0;
	table.bytes -= row->fact ? row->fact->size : 0;
	free(row->fact);
	row->fact = fact ? xmemdup(fact, fact->size) : NULL;
	mark(row, !fact);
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

void table_add(const struct message *fact)
{
	/* Both kinds of fact start alike. */
	const struct fact_task *task = (const void *)fact;
	struct row *row = find_or_make(task->id), *parent;

	if (row_result(row) || (row->fact && fact->kind == FACT_LINK))
		return;
	if (!row->fact) {
		parent = find_or_make(task->parent);
		if (row_result(parent)) {
			table_drop(row);
			return;
		}
		hang(row, parent);
	}
	if (fact->kind == FACT_RESULT)
		drop_below(row);
	set_fact(row, fact);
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

const struct message *table_next_unsaved(void)
{
	struct row *row = TAILQ_FIRST(&table.unsaved);

	if (!row)
		return NULL;
	mark(row, true);
	return row->fact;
}

void table_mark_all(bool saved)
{
	struct row *row;

	idmap_for_each(row, &table.rows)
		mark(row, saved || !row->fact);
}

uint64_t table_bytes(void)
{
	return table.bytes;
}
