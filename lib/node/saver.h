/* SPDX-License-Identifier: MIT */
/*
 * The driver's end of the agent. It pulls facts from a source and sends them to the agent,
 * which alone writes to the job folder. Whenever the store may lack something (a new agent,
 * a failed write) or holds too much garbage, the source is rewound and a new segment is
 * written from it. Nothing here blocks, except where a call takes a time limit.
 */
#ifndef NODE_SAVER_H
#define NODE_SAVER_H

#include <poll.h>

#include "job/job.h"
#include "store/store.h"

/* No fact is longer. */
#define SAVER_FACT_MAX STORE_FACT_MAX

struct fact_source {
	/* Copy the next fact not yet handed over to @fact. Returns its size, or 0 for none. */
	size_t (*next)(void *fact);
	/* Make every live fact due again. */
	void (*rewind)(void);
	/* About the sum of the live facts' sizes. Cheap. */
	uint64_t (*live_bytes)(void);
};

struct saver_state {
	pid_t agent;
	bool protected;
	unsigned int agent_deaths;
	uint64_t bytes_stored;
};

/* Fork the agent, after store_load(). Returns 0, or an exit status after saying why. */
int saver_start(const struct job *job, const struct fact_source *source);

/*
 * Right after saver_start(), when facts were loaded from other stores too: write a segment with
 * all of them. Returns whether that is durable within @limit_ns.
 */
bool saver_copy(uint64_t limit_ns);

/* What the driver waits on, besides its tick. It changes: ask before each poll(). */
void saver_pollfd(struct pollfd *fd);

/* Do what is due. Called at each tick, and when the descriptor is ready. */
void saver_step(uint64_t now);

/* Replace JOB_STATUS with @text, which is taken over. Only the newest text matters. */
void saver_status(char *text);

/* Hand all facts over, so that they are committed without the driver: main is about to go on. */
void saver_flush(uint64_t limit_ns);

/* Flush, have the agent commit and exit, and reap it. Returns whether all is durable. */
bool saver_finish(uint64_t limit_ns);

/* For a signal handler, after saver_flush(): as saver_finish(), leaving JOB_STATUS as it is. */
void saver_abandon(uint64_t limit_ns);

/* In a worker: close what belongs to the driver. */
void saver_detach(void);

/* As of this call. */
const struct saver_state *saver_state(void);

#endif
