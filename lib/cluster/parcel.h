/* SPDX-License-Identifier: MIT */
/*
 * Facts travel with the task that they are about, to whichever node is to run it next. A row can
 * also say which node has a task: that is how a twin finds the orphans that it inherits.
 */
#ifndef CLUSTER_PARCEL_H
#define CLUSTER_PARCEL_H

#include "cluster/peer.h"
#include "recovery/table.h"

/* The node that has the task of @row, by that row's word; or 0. */
uint64_t row_holder(const struct row *row);
/* Write @task as a fact that says that @node has it. */
const struct fact_task *task_at(const struct fact_task *task, uint64_t node);

/* The ids of @row and its ancestors, as far as @peer lacks them. */
void parcel_chain(struct peer *peer, struct row *row);
/* A value, after its output and the best values that it relies on. */
void parcel_value(struct peer *peer, const struct fact_result *value);
/* @top and all below it. With @announce, large results stay here, and @peer learns where. */
void parcel_tree(struct peer *peer, const struct row *top, bool announce);
/* This run's best values, if @peer lacks any. */
void parcel_bests(struct peer *peer);

void parcel_receive(struct peer *from, const struct message *message);
uint64_t parcel_step(void);

/* keep.c: a node that does not lead forgets the rows that none of its loans needs. */
uint32_t keep_period(void);
/* Keep the tree of @id, and the way to it: for this long, or with 0 through the next prune. */
void keep_tree(struct id id, uint64_t ns);
void keep_prune(void);

#endif
