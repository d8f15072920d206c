/* SPDX-License-Identifier: MIT */
/* The model of a worker. It keeps to lib/sched/, whose names it uses, with no quick copy. */
#ifndef SIM_MODEL_H
#define SIM_MODEL_H

#include "cluster/peer.h"
#include "sim/world.h"

/* How long a busy worker takes to answer, through its keeper. */
#define KEEPER_NS (50 * USEC)

enum whereabouts {
	IS_HERE,
	IS_OFFERED,
	IS_TAKEN,
	IS_WANTED,
	IS_BACK
};

enum stage {
	UNSTARTED,
	STARTING,
	SPAWNING,
	JOINING,
	RETURNING
};

struct frame {
	struct task task;
	struct id id, above;
	struct frame *parent, *children;
	struct strand *strand;
	struct body body;
	enum whereabouts where;
	enum stage stage;
	unsigned int joined;
	uint32_t thief, depth;
	bool replay, recalled, linked;
	uint64_t value, work, unsaved, began_at;
	struct idmap known; /* the hub's words about its children */
};

/* A fiber: the stack of one stolen task. */
struct strand {
	struct frame bottom, *top;
	uint32_t victim;
	TAILQ_ENTRY(strand) link;
};

struct booty {
	struct task task;
	struct id id, parent;
	uint32_t victim, replay, depth;
};

union task_fact {
	struct fact_task fact;
	char bytes[sizeof(struct fact_task) + sizeof(struct task)];
};

struct model {
	struct host *host;
	uint32_t who, incarnation;
	struct timer timer;
	struct letters queue, mail;
	TAILQ_HEAD(, strand) strands; /* oldest first */
	struct strand *running;
	struct idmap expected;
	struct frame *shelf[SHELF_SIZE];
	unsigned int shelved;
	struct booty first; /* its predecessor's entry, unless the id is none */
	struct frame *asking, *refreshing;
	uint64_t piece, busy_until; /* what it computes now, and until when */
	uint64_t debt;		    /* the cost of its facts, not yet spent */
	uint64_t refreshes, deaths;
	bool dead, hungry, starving;
};

#define for_each_model(at, host) \
	for (struct model *at = (host)->workers; at < (host)->workers + world.plan.workers; at++)

/* model.c: running tasks. */
void model_start(struct model *model, uint64_t when);
void model_wake(struct model *model, uint64_t after);
void model_kill(struct model *model);
/* The child that @frame runs or waits for, or NULL. */
struct frame *frame_child(const struct frame *frame);

/* saves.c: what a worker tells the hub. */
const struct fact_task *fact_of(const struct booty *booty, union task_fact *space);
struct booty booty_of(const struct fact_task *fact);
struct booty frame_booty(const struct frame *frame, uint32_t victim);
uint64_t result_value(const struct fact_result *result);
void model_question(struct model *model, enum message_kind kind, struct id id);
void model_link(struct model *model, struct frame *frame);
void model_returned(struct model *model, struct frame *frame);

/* replies.c: what it hears. */
void model_read(struct model *model);
void model_ask(struct model *model, struct frame *frame);
bool model_expect(struct model *model, struct frame *frame);
void model_recall(struct model *model, struct frame *frame);
/* Take one step of a refresh, if one is due. */
bool model_refresh(struct model *model);

/* shelves.c: steals within a node. */
void model_feed(struct model *model);
void model_beg(struct model *model);
void model_retract(struct model *model, struct frame *frame);
bool model_rob(struct model *victim, uint32_t thief, struct booty *booty);
bool model_steal(struct model *thief, struct booty *booty);
void models_rouse(struct host *host);

/* berths.c: the dock, for world.here. */
void berths_add(const struct cargo *cargo);
void berths_step(void);
void berths_clear(void);
bool berths_claim(struct host *host, uint32_t thief, struct booty *booty);
uint64_t berths_hungry_from(void);
bool berths_take(struct cargo *cargo);
void berths_want(bool wanted);

/* crew.c: the driver's side of the workers, for world.here. */
void models_hire(void);
void models_dismiss(void);
void models_read(void);
void models_exchange(void);
void models_reply(uint32_t worker, const struct message *message);
/* NULL if it has been replaced. */
struct model *model_named(const struct host *host, uint32_t who);

#endif
