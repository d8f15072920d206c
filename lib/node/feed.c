// SPDX-License-Identifier: MIT
/* When facts are pulled, when the store is rewritten, and what a failure leads to. */
#include "node/feed.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "store/format.h"

#define BATCH (128 * KIB)
#define BATCHES_A_STEP 8

/* Garbage that is not worth a rewrite: as the job goes, and at its end. */
#define SLACK (16 * KIB)
#define FINAL_SLACK (4 * KIB)

#define RETRY_MIN (100 * MSEC)
#define RETRY_MAX (2 * SEC)
#define PROMPT_RESTARTS 3
#define PROBE_NS (3 * SEC)

/* The newest text, for every feed and every later agent. */
static struct {
	char *text;
	uint64_t version;
} manifest;

static bool at_site(const struct feed *feed)
{
	return feed->setup.site.path;
}

static void give_up_segment(struct feed *feed)
{
	feed->phase = FEED_FAILED;
	feed->pulling = feed->whole = false;
	feed->bytes_stored = feed->bytes_before + feed->bytes_durable;
}

static void fail(struct feed *feed, const char *what, const char *why)
{
	health_lose(&feed->health, what, why);
	give_up_segment(feed);
	feed->retry_at = now_ns() + feed->backoff;
	feed->backoff = feed->backoff < RETRY_MAX / 2 ? 2 * feed->backoff : RETRY_MAX;
}

static void take_report(struct feed *feed, const struct agent_report *report)
{
	feed->bytes_durable = report->bytes;
	feed->probe_at = now_ns() + PROBE_NS;
	if (report->error) {
		fail(feed,
		     report->in_manifest ? "cannot write " JOB_MANIFEST : "cannot write a segment",
		     site_strerror(-report->error));
	} else if (health_commit(&feed->health, report->position)) {
		feed->backoff = RETRY_MIN;
		feed->deaths = 0;
		feed->whole = feed->source && feed->phase != FEED_FAILED;
		if (feed->whole && feed->whole_area != feed->area) {
			feed_retire(feed, feed->whole_area);
			feed->whole_area = feed->area;
		}
	}
}

static void agent_died(struct feed *feed)
{
	int status = feed->link.wait_status;
	const char *why = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Exited";

	feed->agent = 0;
	feed->agent_deaths++;
	/* Some sandboxes kill for io_uring, where most refuse it. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
		feed->setup.no_ring = true;
	if (feed->connect) {
		fail(feed, "its node does not answer", "the link has ended");
		return;
	}
	if (++feed->deaths > PROMPT_RESTARTS) {
		fail(feed, "the agent keeps dying", why);
		return;
	}
	give_up_segment(feed);
	feed->retry_at = 0;
}

bool feed_listen(struct feed *feed)
{
	struct agent_report report;

	while (link_receive(&feed->link, &report))
		take_report(feed, &report);
	return feed->link.socket >= 0;
}

/* The next agent starts only once this one is reaped, and so can rename and delete no more. */
static void hear_agent(struct feed *feed)
{
	bool ended = !feed_listen(feed);

	if (feed->agent && (ended || feed->pulling) && link_reap(&feed->link))
		agent_died(feed);
}

static void push(struct feed *feed, enum order_kind kind, size_t size)
{
	link_push(&feed->link, kind, size);
	feed->health.needed = feed->link.position;
}

static void push_id(struct feed *feed, enum order_kind kind, uint64_t id)
{
	if (!id)
		return;
	memcpy(link_body(&feed->link, sizeof(id)), &id, sizeof(id));
	push(feed, kind, sizeof(id));
}

static void push_manifest(struct feed *feed)
{
	char *text = job_manifest_update();

	if (text) {
		free(manifest.text);
		manifest.text = text;
		manifest.version++;
	}
	if (!manifest.text || feed->manifest_version == manifest.version ||
	    (at_site(feed) && !feed->area))
		return;
	link_push_text(&feed->link, ORDER_MANIFEST, manifest.text);
	feed->health.needed = feed->link.position;
	feed->manifest_version = manifest.version;
}

static void begin_copy(struct feed *feed)
{
	if (!feed->source) {
		feed->phase = FEED_UNOPENED;
		health_copied(&feed->health);
		return;
	}
	push(feed, ORDER_BEGIN, 0);
	feed->source->rewind(feed->sink);
	feed->phase = FEED_COPYING;
	feed->pulling = true;
	feed->stored = 0;
}

static void end_copy(struct feed *feed)
{
	push(feed, ORDER_WHOLE, 0);
	feed->phase = FEED_APPENDING;
	feed->copied = feed->stored;
	feed->copied_live = feed->source->live_bytes(feed->sink);
	health_copied(&feed->health);
}

static int start_agent(struct feed *feed)
{
	int err = feed->connect ? feed->connect(feed) : link_open(&feed->link, &feed->setup);

	feed->agent = feed->link.pid;
	feed->status_due = feed->status;
	feed->setup.successor = true;
	return err;
}

static void retry(struct feed *feed)
{
	int err = feed->agent ? 0 : start_agent(feed);

	if (err) {
		fail(feed, "cannot start the agent", strerror(-err));
		return;
	}
	if (!link_send(&feed->link))
		return;
	feed->bytes_before = feed->bytes_stored;
	feed->bytes_durable = 0;
	health_doubt(&feed->health);
	feed->manifest_version = 0;
	push(feed, ORDER_RETRY, 0);
	if (at_site(feed) && feed->source) {
		/* The last whole copy stays until there is another. */
		if (feed->area != feed->whole_area)
			push_id(feed, ORDER_RETIRE, feed->area);
		feed->area = random_u64() | 1;
		push_id(feed, ORDER_AREA, feed->area);
	}
	push_manifest(feed);
	begin_copy(feed);
}

static bool is_wasteful(struct feed *feed, uint64_t stored)
{
	uint64_t live = feed->source->live_bytes(feed->sink);

	/* Something must have changed since the last copy, or a low estimate would copy forever. */
	return stored > 2 * live + feed->slack &&
	       (stored > feed->copied + feed->copied / 4 || live < feed->copied_live / 4 * 3);
}

/* A job that learns nothing new leaves a sound store alone. The rewind brings this fact back. */
static bool needs_segment(struct feed *feed)
{
	struct store_summary loaded = store_last_load();

	return loaded.untidy || is_wasteful(feed, loaded.bytes) ||
	       feed->source->next(feed->sink, link_body(&feed->link, STORE_FACT_MAX));
}

/* Returns false when the source has run dry. */
static bool pull_facts(struct feed *feed)
{
	while (queue_length(&feed->link.out) < BATCH) {
		size_t size =
			feed->source->next(feed->sink, link_body(&feed->link, STORE_FACT_MAX));

		if (!size)
			return false;
		push(feed, ORDER_FACT, size);
		feed->stored += size;
		feed->bytes_stored += record_size(size);
	}
	return true;
}

/* New facts go to the old segment before a rewrite, so that they do not wait for it. */
static void pull_batch(struct feed *feed)
{
	push_manifest(feed);
	if (feed->source && feed->phase == FEED_UNOPENED && needs_segment(feed))
		begin_copy(feed);
	if (feed->source && feed->phase != FEED_UNOPENED && pull_facts(feed))
		return;
	feed->pulling = false;
	while (feed->nr_stale)
		push_id(feed, ORDER_RETIRE, feed->stale[--feed->nr_stale]);
	if (!feed->source)
		feed->phase = FEED_UNOPENED;
	else if (feed->phase == FEED_COPYING)
		end_copy(feed);
	else if (feed->phase == FEED_APPENDING && is_wasteful(feed, feed->stored))
		begin_copy(feed);
}

void feed_want(struct feed *feed, uint64_t now)
{
	feed->pulling = feed->phase != FEED_FAILED;
	feed->pull_at = now + feed->period_ns;
}

static bool is_connected(const struct feed *feed)
{
	return feed->agent && feed->link.socket >= 0;
}

static bool has_unsent(const struct feed *feed)
{
	return feed->pulling || feed->status_due || queue_length(&feed->link.out);
}

static bool has_more(const struct feed *feed)
{
	return is_connected(feed) && has_unsent(feed);
}

/* Orders are queued only once the last ones are sent, which bounds the queue. */
static void send_orders(struct feed *feed)
{
	for (int i = 0; link_send(&feed->link) && i < BATCHES_A_STEP && has_more(feed); i++) {
		if (feed->pulling)
			pull_batch(feed);
		if (feed->status_due)
			link_push_text(&feed->link, ORDER_STATUS, feed->status);
		feed->status_due = false;
	}
}

/* Only a write shows that a replica is gone, and long tasks give nothing to write. */
static void probe(struct feed *feed, uint64_t now)
{
	if (at_site(feed) && now >= feed->probe_at && feed_is_durable(feed))
		feed->manifest_version = 0;
}

void feed_step(struct feed *feed, uint64_t now)
{
	probe(feed, now);
	if (now >= feed->pull_at)
		feed_want(feed, now);
	hear_agent(feed);
	if (feed->phase != FEED_FAILED)
		health_check(&feed->health, now);
	else if (now >= feed->retry_at)
		retry(feed);
	if (is_connected(feed))
		send_orders(feed);
}

int feed_start(struct feed *feed)
{
	feed->link.socket = -1;
	feed->health.protected = true;
	feed->backoff = RETRY_MIN;
	feed->slack = SLACK;
	feed->pull_at = now_ns() + feed->period_ns;
	feed->phase = at_site(feed) ? FEED_FAILED : FEED_UNOPENED;
	return at_site(feed) ? 0 : start_agent(feed);
}

void feed_copy(struct feed *feed)
{
	if (feed->phase == FEED_FAILED)
		return;
	push_manifest(feed);
	begin_copy(feed);
}

void feed_empty(struct feed *feed)
{
	if (feed->phase == FEED_FAILED)
		return;
	push(feed, ORDER_BEGIN, 0);
	push(feed, ORDER_WHOLE, 0);
}

void feed_retire(struct feed *feed, uint64_t area)
{
	feed->stale = xrealloc(feed->stale, (feed->nr_stale + 1) * sizeof(area));
	feed->stale[feed->nr_stale++] = area;
}

void feed_abdicate(struct feed *feed)
{
	/* The source lets go of what it had pinned, and no longer counts on this store. */
	feed->source->rewind(feed->sink);
	feed->source = NULL;
	feed->pulling = feed->whole = false;
	feed_retire(feed, feed->area);
	feed_retire(feed, feed->whole_area);
	feed->area = feed->whole_area = 0;
}

void feed_status(struct feed *feed, char *text)
{
	free(feed->status);
	feed->status = text;
	feed->status_due = text;
}

struct pollfd feed_pollfd(const struct feed *feed)
{
	return (struct pollfd){ .fd = feed->link.socket,
				.events = has_more(feed) ? POLLIN | POLLOUT : POLLIN };
}

bool feed_is_sending(const struct feed *feed)
{
	return has_more(feed) || (feed->agent && !is_connected(feed));
}

bool feed_is_durable(const struct feed *feed)
{
	return feed->phase != FEED_FAILED && feed->phase != FEED_COPYING && !feed->nr_stale &&
	       feed->health.durable >= feed->health.needed;
}

bool feed_has_litter(const struct feed *feed)
{
	return feed->nr_stale || (feed->whole_area && feed->whole_area != feed->area);
}

void feed_wind_down(struct feed *feed)
{
	feed->slack = FINAL_SLACK;
	feed->retry_at = 0;
}

bool feed_close(struct feed *feed, uint64_t deadline)
{
	struct agent_report report = { .position = UINT64_MAX };
	/* The agent may have exited already, having done all that it was sent. */
	bool sent = !has_unsent(feed), left, durable;

	if (!feed->agent)
		return false;
	left = link_close(&feed->link, deadline, &report);
	if (report.position != UINT64_MAX)
		take_report(feed, &report);
	durable = sent && (left || at_site(feed)) && feed->phase != FEED_FAILED &&
		  feed->health.durable >= feed->health.needed;
	if (!left && !feed->link.pid && now_ns() < deadline)
		agent_died(feed);
	feed->agent = 0;
	if (!durable)
		give_up_segment(feed);
	return durable;
}

void feed_detach(struct feed *feed)
{
	link_detach(&feed->link);
	free(feed->status);
	free(feed->stale);
}

void feed_forget_manifest(void)
{
	free(manifest.text);
	manifest.text = NULL;
}
