/* SPDX-License-Identifier: MIT */
/*
 * A task that is stolen across nodes is a loan: the lender has it as an entry of WHO_ABROAD, and
 * the holder puts it on its dock. Everything about a loan goes by the task's id, so either end
 * can be replaced.
 */
#ifndef CLUSTER_LOANS_H
#define CLUSTER_LOANS_H

#include "cluster/parcel.h"

/* How long facts that were passed to us wait for the twin that needs them. */
#define INHERITANCE_NS (60 * SEC)

/* lend.c: the lender's end. */
void lend(struct peer *to, const struct cargo *cargo);
bool lend_holds(const struct row *row);
void lend_seek(const struct row *row);
/* The node that has this task from us and is running it, or 0. */
uint64_t lend_holder(struct id id);
void lend_closed(struct id id);
/* The result is about to count: if it is from the holder, that need not be told to stop. */
void lend_repaid(struct peer *from, struct id id);
void lend_returned(struct peer *from, struct id id);
/* End the loan of @id, if there is one. Unless @quietly, its holder is told to stop. */
void lend_cancel(struct id id, bool quietly, uint64_t dead);
/* The link to @node broke, or it is @dead. */
void lend_lose(uint64_t node, bool dead);
void lend_step(void);
size_t lend_count(void);
void lend_clear(void);

/* borrow.c: the holder's end. */
void borrow_root(void);
void borrow_receive(struct peer *from, const struct message *message);
/* Give a task on the dock back, if it has a lender to go to. */
bool borrow_decline(struct id id);
void borrow_closed(struct id id, const struct fact_result *result);
bool borrow_awaits(uint32_t worker, struct id blob);
void borrow_lose(uint64_t node, bool dead);
void borrow_step(void);
bool borrow_due(void);
/* About once a second. */
void borrow_chores(void);
size_t borrow_count(void);
void borrow_clear(void);

/* news.c: what orphans and heirs know, on its way to the twins. */
/* Send the tree of @id to @node, or failing that by way of the broker. */
void news_send(struct id id, uint64_t node, uint64_t dead);
/* Only that it is here. */
void news_point(struct id id, uint64_t node, uint64_t dead);
/* Put it in every node's table. */
void news_broadcast(struct id id, uint64_t dead);
void news_receive(struct peer *from, const struct wire_task *news);

/* mirror.c: each node's facts, kept by its heir. */
void mirror_receive(struct peer *from, const struct message *message);
/* Take what we have of @node's into the table. If it is @dead, that is the last time. */
void mirror_inherit(uint64_t node, bool dead);
void mirror_unlink(uint64_t node);
uint64_t mirror_step(void);
void mirror_chores(void);
/* While leaving: whether the heir has said that it has all. */
bool mirror_handed_over(void);

/* hunger.c: who asks whom for a task. */
void hunger_receive(struct peer *from, const struct message *message);
/* @from has answered our request. */
void hunger_fed(struct peer *from);
void hunger_unlink(struct peer *peer);
uint64_t hunger_step(void);

#endif
