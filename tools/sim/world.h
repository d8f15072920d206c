/* SPDX-License-Identifier: MIT */
/* The simulated nodes, and what the simulator's parts ask of each other. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include <sys/queue.h>

#include "sched/board.h"
#include "sim/clock.h"
#include "sim/sim.h"

/* From ringing a sleeping thread until it runs. */
#define WAKE_NS (10 * USEC)

enum health {
	ALIVE,
	FROZEN,
	EXITED, /* or killed: its machine refuses calls */
	VANISHED
};

enum phase {
	KNOCKING,
	IN_RUN,
	AT_EXIT,
	PARTING
};

STAILQ_HEAD(packets, packet);

struct host {
	unsigned int index;
	struct endpoint self;
	enum health health;
	double speed;
	char *state; /* its filch_state, while another node's is in place */
	struct timer driver, pulse;
	uint64_t frozen_at, views, news;
	struct endpoint *watchers;
	size_t nr_watchers;

	/* links.c */
	struct idmap links;
	struct packets inbox;
	uint64_t sends_until;
	bool side; /* of a partition */

	/* crew.c, dock.c */
	struct model *workers;
	TAILQ_HEAD(, berth) dock;
	uint64_t hungry_since, refreshes, deaths;
	bool working, wanted;
	bool fasts; /* a script keeps it from asking for tasks */

	/* program.c */
	struct timer main;
	enum phase phase;
	unsigned int run; /* how many answers it has */
	struct fact_task *root;
	uint64_t gives_up_at, sweep_at;
	bool told_to_leave, has_led;
};

struct world {
	struct plan plan;
	struct outcome outcome;
	struct task roots[RUNS_MAX];
	uint64_t answers[RUNS_MAX];
	struct host **hosts; /* all that ever were */
	size_t count, room, live;
	struct host *here;  /* whose state is in place */
	uint64_t calm_from; /* when the last fault is over; NEVER_NS until that is known */
	bool lingering;
	/* For scripts to watch by. */
	void (*on_task)(const struct host *host, struct task task);
	void (*on_frame)(const struct host *from, const struct message *frame);
};

extern struct world world;

static inline bool is_live(const struct host *host)
{
	return host->health <= FROZEN;
}

/* host.c: a node's process, and its driver. */
void hosts_open(void);
/* At the address of @former, or with NULL at a new one. The first founds the cluster. */
struct host *host_start(const struct host *former);
void host_enter(struct host *host);
void host_ring(struct host *host);
void host_end(struct host *host, enum health how);
void host_freeze(struct host *host, bool frozen);
struct host *host_at(const struct address *address);

/* links.c. Those without a host act for world.here, as net.h's do. */
void links_send(const struct endpoint *to, const void *head, size_t head_size, const void *body,
		size_t body_size);
size_t links_backlog(uint64_t node);
void links_drop(uint64_t node);
void links_close(struct host *host);
void links_deliver(void);
void links_pulse(struct host *host);
void links_reset(struct host *host);
/* Whether packets from each side of the partition are lost. */
void links_cut(bool from_0, bool from_1);

/* program.c */
void program_start(struct host *host);
/* Wake main if something has changed that it waits for. */
void program_tell(void);
void program_leave(struct host *host);

/* faults.c */
void faults_start(void);
void fault_kill(struct host *host, bool silent);

/* checks.c */
_Noreturn void sim_fail(const char *fmt, ...) PRINTF(1, 2);
void check_answer(uint64_t value);
void check_exit(void);
/* NULL, or what is still to be tidied up while the root lingers. */
const char *check_settled(void);
void check_bounds(void);

/* trace.c */
uint32_t short_id(struct id id);
void trace(const struct host *host, const char *fmt, ...) PRINTF(2, 3);
void trace_message(const struct host *host, const char *way, unsigned int other,
		   const struct message *message);
/* What each live node waits for. */
void trace_hosts(void);

#endif
