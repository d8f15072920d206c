/* SPDX-License-Identifier: MIT */
/*
 * A feed pulls facts from a source and sends them to one agent, which alone writes to its store.
 * Whenever the store may lack something (a new agent, a failed write) or holds too much garbage,
 * the source is rewound and a new segment is written from it. Only feed_close() blocks.
 */
#ifndef NODE_FEED_H
#define NODE_FEED_H

#include "node/agent_link.h"
#include "node/saver_health.h"
#include "recovery/facts.h"

/* Most facts are retired sooner than this, and so are never written. */
#define FEED_PERIOD_NS (150 * MSEC)

struct fact_source {
	/* Copy the next fact not yet handed over to @fact. Returns its size, or 0 for none. */
	size_t (*next)(enum fact_sink sink, void *fact);
	/* Make every live fact due again. */
	void (*rewind)(enum fact_sink sink);
	/* About the sum of the live facts' sizes. Cheap. */
	uint64_t (*live_bytes)(enum fact_sink sink);
};

enum feed_phase {
	FEED_UNOPENED, /* what was loaded is still all there is */
	FEED_COPYING,  /* the source was rewound, and has not run dry since */
	FEED_APPENDING,
	FEED_FAILED, /* nothing is pulled until retry_at */
};

struct feed {
	/* Its owner sets these, and health's path and stall_ns, before feed_start(). */
	struct agent_setup setup;
	const struct fact_source *source; /* NULL for a feed that carries no facts */
	enum fact_sink sink;
	uint64_t period_ns;
	int (*connect)(
		struct feed *feed); /* for a store on another node: link_adopt(), or -errno */
	uint64_t host, host_store;  /* for connect() */

	/* And may read these. */
	struct health health;
	pid_t agent;
	bool whole; /* a copy has become durable, and nothing has failed since */
	unsigned int agent_deaths;
	uint64_t bytes_stored;

	struct agent_link link;
	enum feed_phase phase;
	bool pulling;
	uint64_t pull_at, retry_at, probe_at, backoff;
	unsigned int deaths; /* since the last commit */

	uint64_t slack;
	uint64_t stored;		      /* the sizes of the facts in the segment */
	uint64_t copied, copied_live;	      /* stored and live bytes, when the copy was whole */
	uint64_t bytes_before, bytes_durable; /* bytes_stored at the retry, and since */

	uint64_t manifest_version;
	char *status; /* the newest, kept for the next agent */
	bool status_due;

	uint64_t area, whole_area; /* at a site: the one being written, and the last whole one */
	uint64_t *stale;	   /* areas to be retired */
	size_t nr_stale;
};

/* Returns 0, or -errno if the job folder's agent cannot be started. */
int feed_start(struct feed *feed);
void feed_step(struct feed *feed, uint64_t now);
struct pollfd feed_pollfd(const struct feed *feed);

/* Pull now, without waiting for the period. */
void feed_want(struct feed *feed, uint64_t now);
/* Write a new segment: of all facts, or of none. */
void feed_copy(struct feed *feed);
void feed_empty(struct feed *feed);
/* Have the agent remove this area of its site. */
void feed_retire(struct feed *feed, uint64_t area);
/* Carry no more facts, and remove those that were written. */
void feed_abdicate(struct feed *feed);
/* Takes @text over. */
void feed_status(struct feed *feed, char *text);

bool feed_is_sending(const struct feed *feed);
/* Whether the agent has done all that was sent. */
bool feed_is_durable(const struct feed *feed);
/* Whether it has an area that is to go, now or once the new one is whole. */
bool feed_has_litter(const struct feed *feed);

/* The job is ending: leave little garbage, and after a failure try again at once. */
void feed_wind_down(struct feed *feed);
/* After the stream's end: take the agent's reports. Returns whether more can come. */
bool feed_listen(struct feed *feed);
/* Have the agent commit and exit, and reap it. Returns whether all is durable. */
bool feed_close(struct feed *feed, uint64_t deadline);

/* Let go of it, and leave its agent be. */
void feed_detach(struct feed *feed);
void feed_forget_manifest(void);

#endif
