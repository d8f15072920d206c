// SPDX-License-Identifier: MIT
#include "node/saver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define STALL_NS (2 * SEC)
#define FINISH_TRIES 3
/* At the end, a store that takes longer is left behind if another has it all. */
#define STRAGGLER_NS (1500 * MSEC)

static struct {
	struct feed *feeds[SAVER_FEEDS_MAX], *folder;
	size_t count;
	struct agent_link *parting; /* agents of removed feeds, to be reaped */
	size_t nr_parting, room;
	pid_t driver; /* 0 outside saver_start() and saver_finish() */
	struct saver_state past, state;
	struct saver_hooks hooks;
} saver;

#define for_each_feed(feed) \
	for (size_t at_ = 0; at_ < saver.count && ((feed) = saver.feeds[at_]); at_++)

static struct feed *enlist(const struct feed *model)
{
	return saver.feeds[saver.count++] = xmemdup(model, sizeof(*model));
}

int saver_start(const struct job *job, const struct fact_source *source)
{
	int err;

	saver_detach();
	if (job->dir < 0) {
		saver.driver = getpid();
		return 0;
	}
	inputs_pause();
	err = store_probe(job->dir);
	inputs_resume();
	if (err)
		return refuse(EX_IOERR, "cannot write to %s: %s; mend that, or name another folder",
			      job->path, strerror(-err));
	saver.folder =
		enlist(&(struct feed){ .setup.job = *job,
				       .source = source,
				       .sink = SINK_STORE,
				       .period_ns = FEED_PERIOD_NS,
				       .health = { .path = job->path, .stall_ns = STALL_NS } });
	err = feed_start(saver.folder);
	if (err)
		return refuse(EX_OSERR, "cannot start the agent for %s: %s; see ulimit -u and -n",
			      job->path, strerror(-err));
	saver.driver = getpid();
	return 0;
}

struct feed *saver_folder(void)
{
	return saver.folder;
}

struct feed *saver_add(const struct feed *model)
{
	uint32_t taken = 0;
	enum fact_sink sink = SINK_FIRST_SITE;
	struct feed *feed;

	for_each_feed(feed)
		taken |= UINT32_C(1) << feed->sink;
	while (sink < NR_SINKS && taken >> sink & 1)
		sink++;
	if (sink == NR_SINKS)
		return NULL;
	feed = enlist(model);
	feed->sink = sink;
	feed_start(feed);
	return feed;
}

static void part_with(struct agent_link *link)
{
	shutdown(link->socket, SHUT_WR);
	if (link->pid <= 0)
		return;
	saver.parting = xgrow(saver.parting, saver.nr_parting, &saver.room, sizeof(*link));
	saver.parting[saver.nr_parting++] = (struct agent_link){ .pid = link->pid, .socket = -1 };
}

void saver_remove(struct feed *feed)
{
	size_t at = 0;

	while (saver.feeds[at] != feed)
		at++;
	memmove(saver.feeds + at, saver.feeds + at + 1, (--saver.count - at) * sizeof(void *));
	saver.past.agent_deaths += feed->connect ? 0 : feed->agent_deaths;
	saver.past.bytes_stored += feed->bytes_stored;
	/* The source lets go of what it had pinned for this sink. */
	if (feed->source)
		feed->source->rewind(feed->sink);
	part_with(&feed->link);
	feed_detach(feed);
	free(feed);
}

void saver_hook(const struct saver_hooks *hooks)
{
	saver.hooks = *hooks;
}

void saver_step(uint64_t now)
{
	struct feed *feed;

	if (!saver.driver)
		return;
	for_each_feed(feed)
		feed_step(feed, now);
	for (size_t i = saver.nr_parting; i--;)
		if (link_reap(&saver.parting[i]))
			saver.parting[i] = saver.parting[--saver.nr_parting];
	if (saver.hooks.tend)
		saver.hooks.tend(now);
}

size_t saver_pollfds(struct pollfd *fds)
{
	for (size_t i = 0; i < saver.count; i++)
		fds[i] = feed_pollfd(saver.feeds[i]);
	return saver.count;
}

void saver_status(char *text)
{
	if (saver.folder)
		feed_status(saver.folder, text);
	else
		free(text);
}

/* A child that the user forked inherits this state, and may run exit handlers. */
static bool is_driver(void)
{
	return saver.driver == getpid();
}

static uint64_t deadline_in(uint64_t limit_ns)
{
	uint64_t now = now_ns();

	return limit_ns < UINT64_MAX - now ? now + limit_ns : UINT64_MAX;
}

static void await_agents(void)
{
	struct pollfd fds[1 + SAVER_FEEDS_MAX] = { { .fd = -1 } };
	nfds_t count = 1 + saver_pollfds(fds + 1);

	if (saver.hooks.sleep)
		saver.hooks.sleep(fds, count, MSEC);
	else
		ppoll(fds, count, &(struct timespec){ .tv_nsec = MSEC }, NULL);
}

/* Only the @patient wait for a disk that is known to hang. */
static void hand_over(uint64_t deadline, bool patient)
{
	uint64_t now = now_ns();
	struct feed *feed;

	for_each_feed(feed)
		feed_want(feed, now);
	for (;; now = now_ns()) {
		bool sending = false;

		saver_step(now);
		for_each_feed(feed)
			sending |= feed_is_sending(feed) &&
				   (patient || !health_stalled(&feed->health));
		if (!sending || now >= deadline)
			return;
		await_agents();
	}
}

void saver_flush(uint64_t limit_ns)
{
	if (is_driver())
		hand_over(deadline_in(limit_ns), false);
}

static bool keeps_facts_here(const struct feed *feed)
{
	return feed->source && !feed->connect;
}

bool saver_copy(uint64_t limit_ns)
{
	uint64_t deadline = deadline_in(limit_ns);
	struct feed *feed;

	if (saver.folder && saver.folder->source)
		feed_copy(saver.folder);
	for (;; await_agents()) {
		size_t durable = 0, pending = 0;

		hand_over(deadline, false);
		for_each_feed(feed) {
			if (!keeps_facts_here(feed) || !feed->health.protected)
				continue;
			durable += feed_is_durable(feed);
			pending += !feed_is_durable(feed);
		}
		if (!pending || now_ns() >= deadline)
			return durable && !pending;
	}
}

/* Wait until a store has it all, or none will. */
static void await_first(uint64_t deadline)
{
	for (; now_ns() < deadline; await_agents()) {
		bool hope = false;
		struct feed *feed;

		for_each_feed(feed) {
			bool open = feed_listen(feed);

			if (!keeps_facts_here(feed) || feed_is_sending(feed))
				continue;
			if (feed_is_durable(feed))
				return;
			hope |= open && feed->health.protected;
		}
		if (!hope)
			return;
	}
}

/* A short run ends before its copies are whole, and so before what they replace has gone. */
static void settle(uint64_t deadline)
{
	for (; now_ns() < deadline; await_agents()) {
		bool litter = saver.hooks.has_litter && saver.hooks.has_litter();
		struct feed *feed;

		for_each_feed(feed)
			litter |= feed_has_litter(feed) && feed->health.protected && !feed->connect;
		if (!litter)
			return;
		hand_over(deadline, false);
	}
}

/* Returns whether a store has it all. Those on other nodes commit without our waiting. */
static bool try_finish(uint64_t deadline, bool patient)
{
	bool durable = false;
	struct feed *feed;

	for_each_feed(feed)
		feed_wind_down(feed);
	hand_over(deadline, patient);
	for_each_feed(feed)
		if (!feed_is_sending(feed))
			shutdown(feed->link.socket, SHUT_WR);
	if (!patient) {
		await_first(deadline);
		deadline = MIN(deadline, now_ns() + STRAGGLER_NS);
	}
	for_each_feed(feed) {
		bool hangs = !patient && health_stalled(&feed->health);

		durable |= feed_close(feed, hangs ? 0 : deadline) && keeps_facts_here(feed);
	}
	return durable;
}

bool saver_finish(uint64_t limit_ns)
{
	uint64_t deadline = deadline_in(limit_ns);
	bool durable, kept = false, sound = false;
	struct feed *feed;

	if (!is_driver())
		return false;
	settle(now_ns() + MIN(limit_ns / 4, STRAGGLER_NS));
	saver.hooks.tend = NULL;
	for_each_feed(feed) {
		kept |= keeps_facts_here(feed);
		sound |= keeps_facts_here(feed) && feed->health.protected;
	}
	durable = saver.count > 1 && sound && try_finish(deadline, false);
	for (int tries = 0;
	     !durable && kept && tries < FINISH_TRIES && (!tries || now_ns() < deadline); tries++)
		durable = try_finish(deadline, true);
	if (!kept)
		try_finish(deadline, saver.count == 1);
	if (!durable && saver.folder && saver.folder->source && saver.folder->health.protected)
		say("%s: protection is lost: the last commit did not end in time; "
		    "a resume may do the latest work again",
		    saver.folder->health.path);
	for_each_feed(feed)
		feed->health.protected = durable;
	saver.driver = 0;
	return durable || !saver.folder;
}

void saver_abandon(uint64_t limit_ns)
{
	uint64_t deadline = deadline_in(limit_ns);
	struct agent_report report;
	struct feed *feed;

	if (!is_driver())
		return;
	saver.driver = 0;
	for_each_feed(feed)
		shutdown(feed->link.socket, SHUT_WR);
	for_each_feed(feed)
		link_close(&feed->link, deadline, &report);
}

void saver_detach(void)
{
	while (saver.count) {
		feed_detach(saver.feeds[--saver.count]);
		free(saver.feeds[saver.count]);
	}
	feed_forget_manifest();
	free(saver.parting);
	memset(&saver, 0, sizeof(saver));
}

const struct saver_state *saver_state(void)
{
	const struct feed *feed;

	saver.state = saver.past;
	saver.state.agent = saver.folder ? saver.folder->agent : 0;
	for_each_feed(feed) {
		uint64_t marks[] = { (uint64_t)feed->agent, feed->health.protected, feed->whole,
				     feed->period_ns };

		saver.state.shape = checksum(marks, sizeof(marks), saver.state.shape);
		saver.state.protected |= feed->source && feed->health.protected;
		saver.state.agent_deaths += feed->connect ? 0 : feed->agent_deaths;
		saver.state.bytes_stored += feed->bytes_stored;
	}
	return &saver.state;
}
