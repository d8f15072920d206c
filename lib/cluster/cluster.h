/* SPDX-License-Identifier: MIT */
/*
 * cluster/ owns the protocols between nodes: who the members are, which node has which task, and
 * the facts and blobs that go with tasks. It has no clock and does no I/O: its host gives it the
 * time and the frames, so the same code runs in the simulator. It calls recovery/ and below.
 */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include "base/address.h"
#include "recovery/facts.h"

#define MEMBERS_MAX 4096
#define NEVER_NS UINT64_MAX

/* Each takeover counts. Of two with one count, the broker's id decides. */
struct epoch {
	uint64_t count, broker;
};

/* What the first node settles for all. */
struct rules {
	uint64_t key, lease_ns;
	uint32_t orphans, keep_going;
};

/* A task on its way to a worker, with what its offer said. */
struct cargo {
	const struct fact_task *task; /* its victim is a worker of this node, or 0 */
	uint32_t replay, depth;
};

/* None of these calls back into cluster/. */
struct cluster_host {
	/* As net_send(), net_backlog() and net_drop(). */
	void (*send)(const struct endpoint *to, const void *head, size_t head_size,
		     const void *body, size_t body_size);
	size_t (*backlog)(uint64_t node);
	void (*drop)(uint64_t node);
	/* Stop every worker, and drop every link. Returns this node's new id. */
	uint64_t (*fence)(void);

	/* Give the hub all that the workers have posted. */
	void (*catch_up)(void);
	/* From when on this node should ask others for a task, or NEVER_NS. */
	uint64_t (*hungry_from)(void);
	/* Claim a task for WHO_ABROAD. @cargo is good until the next call. */
	bool (*take)(struct cargo *cargo);
	/* Whether another node waits for a task that take() did not have. */
	void (*want)(bool wanted);
	/* Offer the task to the workers, for as long as its entry's thief is WHO_DOCK. */
	void (*dock)(const struct cargo *cargo);
	/* End a worker. Its death comes to the hub as any other. */
	void (*evict)(uint32_t worker);
	/* The entry that @worker is running. */
	struct id (*running)(uint32_t worker);
	/* Have the workers ask again about the children of their running tasks. */
	void (*refresh)(void);
	/* Whether every worker sleeps, with nothing to take. */
	bool (*still)(void);

	/* The table has a best value from another node. */
	void (*learn_best)(void);
	void (*learn_note)(const void *note, size_t size);
	/* On the broker: @member has died, and so many are @left. */
	void (*lost)(const struct endpoint *member, size_t left);
};

enum standing {
	OUTSIDE, /* before the first admission */
	MEMBER,
	FENCED, /* declared dead, and looking for the others under a new id */
	LEAVING,
	GONE, /* it has left, or the job has ended */
};

struct cluster_counts {
	uint64_t borrowed, lent, twins, inherited, salvaged, relayed, deaths, fences;
	uint64_t messages, blob_bytes; /* sent */
};

/* What the host may read. */
struct cluster {
	const struct cluster_host *host;
	uint64_t now;
	struct endpoint self;
	struct rules rules;
	enum standing standing;
	uint64_t views;		      /* changes whenever the members do */
	uint64_t verdicts, petitions; /* how many have come */
	unsigned int appetite;	      /* how many tasks the last node that we fed had asked for */
	bool ready;		      /* see cluster_ready() */
	bool founded;		      /* this node was the first */
	bool astray;		      /* main has taken another turn here than on the lead */
	bool ended;		      /* the lead has exited, with @status */
	int status;
	struct fact_task *root; /* of the run that this node is in, or NULL */
	void *charter;
	size_t charter_size;
	struct cluster_counts counts;
};

extern struct cluster cluster;

void cluster_start(const struct cluster_host *host, const struct endpoint *self);

/* Be the first member. */
void cluster_found(const struct rules *rules, const void *charter, size_t size);
/* Ask to be let in, once. */
void cluster_knock(const struct address *at);
/* Until this, whatever is not about membership waits. */
void cluster_ready(void);

/* The host sets cluster.now before each of these, and calls cluster_step() after any call. */
void cluster_receive(const struct endpoint *from, const void *frame, size_t size);
void cluster_broke(uint64_t node);
void cluster_heard(uint64_t node);
/* The machine of @node is going down. */
void cluster_gasp(uint64_t node);
/* Our own lease has run out, and our workers are dead. */
void cluster_expire(void);
/* Do what is due. Returns when to call again at the latest. */
uint64_t cluster_step(void);

/* The members, oldest first. The first is the broker. Good until cluster.views changes. */
const struct endpoint *cluster_members(size_t *count);
struct epoch cluster_epoch(void);
/* The members that count on our lease. */
const struct endpoint *cluster_watchers(size_t *count);
/* Whether this node is the broker, and has heard from every member since it became that. */
bool cluster_leads(void);

/* Take part in the run of @root, until cluster_end() or a fence. The broker's workers get it. */
void cluster_begin(const struct fact_task *root);
void cluster_end(struct id root);

/* Have this note reach a node before any more facts do. */
void cluster_share(const void *note, size_t size);

/* Hand over to the heir, and go. The standing is GONE when that is done. */
void cluster_leave(void);
/* From the lead: the job has ended. The standing is GONE when all have heard. */
void cluster_dissolve(int status);

/*
 * Every node runs main, and the lead decides what each of its calls gets: a verdict. They are
 * numbered from 0, and @key tells what kind of call asked.
 */
struct verdict {
	struct id key, digest;
	int status;
	size_t count;
	struct fact_result **facts; /* the output of the first is part of the verdict */
};

/* Main has come to its call number @index. */
void verdict_await(uint64_t index, struct id key);
const struct verdict *verdict_get(uint64_t index);
/* Fetch the blobs of a fact that is to be part of one. Returns false while any is on its way. */
bool verdict_gather(const struct fact_result *fact);
/* If cluster_leads(): decide the awaited verdict. */
void verdict_give(int status, const struct fact_result *const *facts, size_t count);

/* A MSG_FAILED or MSG_FINISH of this run, for whichever node leads it. */
void petition_send(const struct message *message);
/* On the broker: the next that another node, or this one before it led, has sent; or NULL. */
const struct message *petition_next(void);

/* On the broker: whether the output so far is all that there was at @since. Ask again and again. */
bool cluster_has_followed(uint64_t since);

/* On the broker: whether no node has had anything to do for a while. Ask again and again. */
bool cluster_is_still(void);

#endif
