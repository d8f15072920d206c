// SPDX-License-Identifier: MIT
/* What the driver tells of the job: the status file, and --stats. */
#include <inttypes.h>

#include "cluster/cluster.h"
#include "node/home.h"
#include "node/kernel.h"
#include "node/node.h"
#include "node/replicas.h"
#include "recovery/hub.h"

static struct job_counts count(void)
{
	struct job_counts counts = node.counts;

	counts.steals = hub_counts()->steals + cluster.counts.borrowed;
	counts.facts = hub_counts()->facts;
	for (unsigned int i = 0; i < board.nr_seats; i++) {
		counts.reused += board.seats[i].reused;
		counts.reused_ns += board.seats[i].reused_ns;
	}
	if (!node.opt.replay) {
		counts.bytes_stored = saver_state()->bytes_stored;
		counts.failures += saver_state()->agent_deaths;
	}
	return counts;
}

void report_status(enum job_state state)
{
	static struct worker_status workers[WORKERS_MAX];
	const struct store_status *stores;
	double reliability;
	size_t nr_stores;

	if (!node.saving)
		return;
	stores = replicas_status(&nr_stores, &reliability);
	saver_status(job_status_text(&(struct job_status){
		.member = node.opt.cluster ? &home_member : NULL,
		.state = state,
		.driver = node.driver,
		.agent = saver_state()->agent,
		.protected = saver_state()->protected,
		.has_module = kernel_fd() >= 0,
		.counts = count(),
		.nr_workers = crew_list(workers),
		.workers = workers,
		.stores = stores,
		.nr_stores = nr_stores,
		.reliability = reliability,
	}));
}

static void report_cluster(const struct cluster_counts *counts)
{
	say("tasks borrowed %" PRIu64 ", lent %" PRIu64 ", twins %" PRIu64
	    ", orphans inherited %" PRIu64 ", salvaged %" PRIu64 ", relayed %" PRIu64
	    ", nodes lost %" PRIu64 ", fences %" PRIu64 ", frames sent %" PRIu64
	    ", blob bytes sent %" PRIu64,
	    counts->borrowed, counts->lent, counts->twins, counts->inherited, counts->salvaged,
	    counts->relayed, counts->deaths, counts->fences, counts->messages, counts->blob_bytes);
}

void report_stats(void)
{
	struct job_counts counts = count();

	say("steals %" PRIu64 ", facts %" PRIu64 ", bytes stored %" PRIu64 ", failures %" PRIu64
	    ", tasks reused %" PRIu64 ", work reused %.3f s, work redone %.3f s",
	    counts.steals, counts.facts, counts.bytes_stored, counts.failures, counts.reused,
	    (double)counts.reused_ns / SEC, (double)counts.redone_ns / SEC);
	if (node.opt.cluster)
		report_cluster(&cluster.counts);
}
