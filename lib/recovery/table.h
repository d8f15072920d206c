/* SPDX-License-Identifier: MIT */
/* The result table: the tree of tasks that facts speak of. A result retires all below it. */
#ifndef RECOVERY_TABLE_H
#define RECOVERY_TABLE_H

#include <sys/queue.h>

#include "recovery/facts.h"

struct row {
	struct id id;
	struct message *fact; /* a fact_task or fact_result; NULL if only its children are known */
	struct row *parent;
	LIST_HEAD(, row) children;
	LIST_ENTRY(row) sibling;
	TAILQ_ENTRY(row) by_age; /* of its fact */
	/* For cluster/. */
	uint64_t lender;
	uint32_t told_over, told_in, needed_in, kept_in;
	bool transient; /* a result whose blobs are not worth storing: it retires no stored fact */
};

static inline const struct fact_result *row_result(const struct row *row)
{
	return row && row->fact && row->fact->kind == FACT_RESULT ? (void *)row->fact : NULL;
}

/* A result, a checkpoint or a best. */
static inline const struct fact_result *row_value(const struct row *row)
{
	return row && row->fact && has_value(row->fact) ? (void *)row->fact : NULL;
}

/* Learn a fact_task or fact_result, in any order, any number of times. */
void table_add(const struct message *fact);
struct row *table_find(struct id id);

/* A hint that @task, or a result, is about to be added. */
void table_prefetch(const struct fact_task *task);

/* Set the rule by which a new result is transient. */
void table_judge_by(bool (*transient)(const struct fact_result *result));

/* Let go of a result and its blobs, but not of what lies below it. */
void table_demote(struct row *row);

/* What is left of @result then. */
static inline void link_of(const struct fact_result *result, struct fact_task *link)
{
	*link = (struct fact_task){ .head = { FACT_LINK, sizeof(struct fact_task) },
				    .id = result->id,
				    .parent = result->parent,
				    .name = result->name };
}

/* Forget @row and all below it. */
void table_drop(struct row *row);

/*
 * A loose row has no fact, and so no known way up to a root. Its link is on the way, or it
 * is what a late orphan left. Each call drops those that were loose at the call before.
 */
void table_sweep(void);

/*
 * After loading, a loose row is one whose link was damaged. Spare those from sweeps, and put
 * their ids in @ids; with NULL, stop sparing them.
 */
void table_spare_loose(struct idmap *ids);

/* Walk the rows under @top, parents first. The second passes over those under @row. */
struct row *table_next_below(const struct row *top, const struct row *row);
struct row *table_next_beside(const struct row *top, const struct row *row);

/* The next row whose fact @sink lacks, or NULL. */
const struct row *table_next_unsaved(enum fact_sink sink);
void table_mark_all(enum fact_sink sink, bool saved);
uint64_t table_bytes(void);

#endif
