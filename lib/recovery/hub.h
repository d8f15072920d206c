/* SPDX-License-Identifier: MIT */
/*
 * The hub reads the workers' steal queues, and so knows who holds which stolen task. Results
 * go from thief to victim directly. Whenever that fails, and whenever a task runs again, the
 * worker turns to the hub, by id. A worker is named by a number that is never 0, and that
 * differs for each incarnation.
 */
#ifndef RECOVERY_HUB_H
#define RECOVERY_HUB_H

#include <sys/queue.h>

#include "recovery/table.h"

/* A stolen task with no result yet. */
struct entry {
	struct fact_task *task; /* its thief is who holds it now */
	uint32_t waiter;	/* who gets the result from us, or 0 */
	struct id waits_for;	/* the child that its output goes on with, at @waits_at */
	uint64_t waits_at;
	TAILQ_ENTRY(entry) link;
};

struct hub_counts {
	uint64_t steals, facts;
};

/* In a cluster: what the hub does about tasks and blobs that are on other nodes. */
struct hub_abroad {
	/* Whether another node has the task of @row. The second asks for it, and assigns it. */
	bool (*holds)(const struct row *row);
	void (*seek)(const struct row *row);
	/* An entry has ended: with @result, or with its worker. This must not call the hub. */
	void (*closed)(struct id id, const struct fact_result *result);
	/* Whether @worker is to wait for this blob, until hub_retry(). */
	bool (*awaits)(uint32_t worker, struct id blob);
};

void hub_connect(const struct hub_abroad *abroad);
void hub_retry(void);

/* Make @task an entry, whoever held it before. */
void hub_assign(const struct fact_task *task);

/* As if @worker had sent MSG_WANT, with no queue left to read. */
void hub_want(uint32_t worker, struct id id);

/* End an entry without a result. Whoever waits for it makes a twin. */
void hub_release(struct id id);

/* @send must not call the hub. */
void hub_start(void (*send)(uint32_t worker, const struct message *message));

/* Forget the entries and questions of a run that has ended. */
void hub_stop(void);

void hub_receive(uint32_t worker, const struct message *message);

/*
 * A question can overtake the fact that answers it, in another worker's queue. So: count the
 * questions, read every queue once more, and then answer that many.
 */
size_t hub_questions(void);
void hub_answer(size_t count);

/*
 * @dead's queue has been read to its end. Returns its oldest unfinished entry, which @heir
 * must run again, or NULL. Their parents make twins of the others.
 */
const struct fact_task *hub_death(uint32_t dead, uint32_t heir);

const struct entry *hub_entry(struct id id);
/* The oldest entry, or the next after @entry. */
const struct entry *hub_next(const struct entry *entry);
const struct hub_counts *hub_counts(void);

#endif
