/* SPDX-License-Identifier: MIT */
/*
 * The driver's end of its agents: a feed to the job folder, and one to each other store that is
 * in use. Nothing here blocks, except where a call takes a time limit.
 */
#ifndef NODE_SAVER_H
#define NODE_SAVER_H

#include "node/feed.h"

#define SAVER_FEEDS_MAX (NR_SINKS + 1)
/* No fact is longer. */
#define SAVER_FACT_MAX STORE_FACT_MAX

struct saver_state {
	pid_t agent;	/* of the job folder */
	bool protected; /* by at least one store */
	uint64_t shape; /* changes with any feed's agent, health or role */
	unsigned int agent_deaths;
	uint64_t bytes_stored;
};

/*
 * Start the job folder's feed, after store_load(). Without @source it writes only the manifest and
 * the status; without a folder there is none. Returns 0, or an exit status after saying why.
 */
int saver_start(const struct job *job, const struct fact_source *source);
struct feed *saver_folder(void);

/* Start a feed like @model, which is to a site, and give it a sink. NULL if there are too many. */
struct feed *saver_add(const struct feed *model);
/* End it at once. Its agent commits what it has got. */
void saver_remove(struct feed *feed);

/* Any may be NULL. */
struct saver_hooks {
	void (*tend)(uint64_t now); /* at the end of each step */
	bool (*has_litter)(void);   /* whether tend() has yet to remove something from a store */
	void (*sleep)(struct pollfd *fds, nfds_t count, uint64_t ns); /* it may use @fds[0] */
};

void saver_hook(const struct saver_hooks *hooks);

/*
 * Right after saver_start(), when facts were loaded from other stores too: write all of them.
 * Returns whether that is durable within @limit_ns.
 */
bool saver_copy(uint64_t limit_ns);

/* What the driver waits on, besides its tick. It changes: ask before each poll(). */
size_t saver_pollfds(struct pollfd *fds);

/* Do what is due. Called at each tick, and when the descriptor is ready. */
void saver_step(uint64_t now);

/* Replace JOB_STATUS with @text, which is taken over. Only the newest text matters. */
void saver_status(char *text);

/* Hand all facts over, so that they are committed without the driver: main is about to go on. */
void saver_flush(uint64_t limit_ns);

/* Flush, have the agents commit and exit, and reap them. Returns whether a store has it all. */
bool saver_finish(uint64_t limit_ns);

/* For a signal handler, after saver_flush(): as saver_finish(), leaving JOB_STATUS as it is. */
void saver_abandon(uint64_t limit_ns);

/* In a worker: close what belongs to the driver. */
void saver_detach(void);

/* As of this call. */
const struct saver_state *saver_state(void);

#endif
