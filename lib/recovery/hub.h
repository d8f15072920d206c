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

#include "recovery/facts.h"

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
const struct hub_counts *hub_counts(void);

#endif
