// SPDX-License-Identifier: MIT
/* When facts are pulled, when the store is rewritten, and what a failure leads to. */
#include "node/saver.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "node/agent_link.h"
#include "node/saver_health.h"
#include "store/format.h"

/* Most facts are retired sooner than this, and so are never written. */
#define PULL_PERIOD (150 * MSEC)
#define BATCH (128 * KIB)
#define BATCHES_A_STEP 8

/* Garbage that is not worth a rewrite: as the job goes, and at its end. */
#define SLACK (16 * KIB)
#define FINAL_SLACK (4 * KIB)

#define RETRY_MIN (100 * MSEC)
#define RETRY_MAX (2 * SEC)
#define PROMPT_RESTARTS 3
#define FINISH_TRIES 3

enum phase {
	UNOPENED, /* what was loaded is still all there is */
	COPYING,  /* the source was rewound, and has not run dry since */
	APPENDING,
	FAILED, /* nothing is pulled until retry_at */
};

static struct {
	struct agent_setup setup;
	struct health health;
	struct fact_source source;
	struct saver_state state;
	struct agent_link link;
	pid_t driver; /* 0 outside saver_start() and saver_finish() */
	enum phase phase;
	bool pulling;
	uint64_t pull_at, retry_at, backoff;
	unsigned int deaths; /* since the last commit */

	uint64_t slack;
	uint64_t stored;		      /* the sizes of the facts in the segment */
	uint64_t copied, copied_live;	      /* stored and live bytes, when the copy was whole */
	uint64_t bytes_before, bytes_durable; /* state.bytes_stored at the retry, and since */

	char *manifest, *status; /* the newest texts, kept for the next agent */
	bool manifest_due, status_due;
} saver = { .link.socket = -1 };

static void give_up_segment(void)
{
	saver.phase = FAILED;
	saver.pulling = false;
	saver.state.bytes_stored = saver.bytes_before + saver.bytes_durable;
}

static void fail(const char *what, const char *why)
{
	health_lose(&saver.health, what, why);
	give_up_segment();
	saver.retry_at = now_ns() + saver.backoff;
	saver.backoff = saver.backoff < RETRY_MAX / 2 ? 2 * saver.backoff : RETRY_MAX;
}

static void take_report(const struct agent_report *report)
{
	saver.bytes_durable = report->bytes;
	if (report->error) {
		fail(report->in_manifest ? "cannot write " JOB_MANIFEST : "cannot write a segment",
		     strerror(report->error));
	} else if (health_commit(&saver.health, report->position)) {
		saver.backoff = RETRY_MIN;
		saver.deaths = 0;
	}
}

static void agent_died(void)
{
	int status = saver.link.wait_status;
	const char *why = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Exited";

	saver.state.agent = 0;
	saver.state.agent_deaths++;
	/* Some sandboxes kill for io_uring, where most refuse it. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
		saver.setup.no_ring = true;
	if (++saver.deaths > PROMPT_RESTARTS) {
		fail("the agent keeps dying", why);
		return;
	}
	give_up_segment();
	saver.retry_at = 0;
}

/* The next agent starts only once this one is reaped, and so can rename and delete no more. */
static void hear_agent(void)
{
	struct agent_report report;

	while (link_receive(&saver.link, &report))
		take_report(&report);
	if (saver.state.agent && (saver.link.socket < 0 || saver.pulling) && link_reap(&saver.link))
		agent_died();
}

static void push(enum order_kind kind, size_t size)
{
	link_push(&saver.link, kind, size);
	saver.health.needed = saver.link.position;
}

static void push_manifest(void)
{
	char *text = job_manifest_update();

	if (text) {
		free(saver.manifest);
		saver.manifest = text;
	} else if (!saver.manifest_due || !saver.manifest) {
		return;
	}
	link_push_text(&saver.link, ORDER_MANIFEST, saver.manifest);
	saver.health.needed = saver.link.position;
	saver.manifest_due = false;
}

static void begin_copy(void)
{
	push(ORDER_BEGIN, 0);
	saver.source.rewind();
	saver.phase = COPYING;
	saver.pulling = true;
	saver.stored = 0;
}

static void end_copy(void)
{
	push(ORDER_WHOLE, 0);
	saver.phase = APPENDING;
	saver.copied = saver.stored;
	saver.copied_live = saver.source.live_bytes();
	health_copied(&saver.health);
}

static int start_agent(void)
{
	int err = link_open(&saver.link, &saver.setup);

	saver.state.agent = saver.link.pid;
	saver.status_due = saver.status;
	saver.setup.successor = true;
	return err;
}

static void retry(void)
{
	int err = saver.state.agent ? 0 : start_agent();

	if (err) {
		fail("cannot start the agent", strerror(-err));
		return;
	}
	if (!link_send(&saver.link))
		return;
	saver.bytes_before = saver.state.bytes_stored;
	saver.bytes_durable = 0;
	health_doubt(&saver.health);
	saver.manifest_due = true;
	push(ORDER_RETRY, 0);
	push_manifest();
	begin_copy();
}

static bool is_wasteful(uint64_t stored)
{
	uint64_t live = saver.source.live_bytes();

	/* Something must have changed since the last copy, or a low estimate would copy forever. */
	return stored > 2 * live + saver.slack &&
	       (stored > saver.copied + saver.copied / 4 || live < saver.copied_live / 4 * 3);
}

/* A job that learns nothing new leaves a sound store alone. The rewind brings this fact back. */
static bool needs_segment(void)
{
	struct store_summary loaded = store_last_load();

	return loaded.untidy || is_wasteful(loaded.bytes) ||
	       saver.source.next(link_body(&saver.link, SAVER_FACT_MAX));
}

/* Returns false when the source has run dry. */
static bool pull_facts(void)
{
	while (queue_length(&saver.link.out) < BATCH) {
		size_t size = saver.source.next(link_body(&saver.link, SAVER_FACT_MAX));

		if (!size)
			return false;
		push(ORDER_FACT, size);
		saver.stored += size;
		saver.state.bytes_stored += record_size(size);
	}
	return true;
}

/* New facts go to the old segment before a rewrite, so that they do not wait for it. */
static void pull_batch(void)
{
	push_manifest();
	if (saver.phase == UNOPENED && needs_segment())
		begin_copy();
	if (saver.phase != UNOPENED && pull_facts())
		return;
	saver.pulling = false;
	if (saver.phase == COPYING)
		end_copy();
	else if (saver.phase == APPENDING && is_wasteful(saver.stored))
		begin_copy();
}

static void want_facts(uint64_t now)
{
	saver.pulling = saver.phase != FAILED;
	saver.pull_at = now + PULL_PERIOD;
}

static bool is_connected(void)
{
	return saver.state.agent && saver.link.socket >= 0;
}

static bool has_more(void)
{
	return is_connected() &&
	       (saver.pulling || saver.status_due || queue_length(&saver.link.out));
}

/* Orders are queued only once the last ones are sent, which bounds the queue. */
static void send_orders(void)
{
	for (int i = 0; link_send(&saver.link) && i < BATCHES_A_STEP && has_more(); i++) {
		if (saver.pulling)
			pull_batch();
		if (saver.status_due)
			link_push_text(&saver.link, ORDER_STATUS, saver.status);
		saver.status_due = false;
	}
}

void saver_step(uint64_t now)
{
	if (!saver.driver)
		return;
	if (now >= saver.pull_at)
		want_facts(now);
	hear_agent();
	if (saver.phase != FAILED)
		health_check(&saver.health, now);
	else if (now >= saver.retry_at)
		retry();
	if (is_connected())
		send_orders();
}

int saver_start(const struct job *job, const struct fact_source *source)
{
	int err;

	saver_detach();
	saver.setup.job = *job;
	saver.health.path = job->path;
	saver.source = *source;
	inputs_pause();
	err = store_probe(job->dir);
	inputs_resume();
	if (err)
		return refuse(EX_IOERR, "cannot write to %s: %s; mend that, or name another folder",
			      job->path, strerror(-err));
	err = start_agent();
	if (err)
		return refuse(EX_OSERR, "cannot start the agent for %s: %s; see ulimit -u and -n",
			      job->path, strerror(-err));
	saver.driver = getpid();
	saver.health.protected = true;
	saver.backoff = RETRY_MIN;
	saver.slack = SLACK;
	saver.pull_at = now_ns() + PULL_PERIOD;
	return 0;
}

void saver_pollfd(struct pollfd *fd)
{
	*fd = (struct pollfd){ .fd = saver.link.socket,
			       .events = has_more() ? POLLIN | POLLOUT : POLLIN };
}

void saver_status(char *text)
{
	free(saver.status);
	saver.status = text;
	saver.status_due = text;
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

/* Returns whether all was sent. Only the @patient wait for a disk that is known to hang. */
static bool hand_over(uint64_t deadline, bool patient)
{
	uint64_t now = now_ns();

	want_facts(now);
	for (;; now = now_ns()) {
		bool dying;
		struct pollfd fd;

		saver_step(now);
		dying = saver.state.agent && !is_connected();
		if (!has_more() && !dying)
			return true;
		if (now >= deadline || (!patient && health_stalled(&saver.health)))
			return false;
		saver_pollfd(&fd);
		link_wait(&fd, MSEC);
	}
}

void saver_flush(uint64_t limit_ns)
{
	if (is_driver())
		hand_over(deadline_in(limit_ns), false);
}

bool saver_copy(uint64_t limit_ns)
{
	uint64_t deadline = deadline_in(limit_ns);
	struct pollfd fd;

	push_manifest();
	begin_copy();
	while (hand_over(deadline, false) && saver.phase != FAILED) {
		if (saver.phase == APPENDING && saver.health.durable >= saver.health.needed)
			return true;
		if (now_ns() >= deadline || health_stalled(&saver.health))
			break;
		saver_pollfd(&fd);
		link_wait(&fd, MSEC);
	}
	return false;
}

/* Returns whether all is durable, and the agent left in good order. */
static bool try_finish(uint64_t deadline)
{
	struct agent_report report = { .position = UINT64_MAX };
	bool sent, left;

	saver.retry_at = 0;
	sent = hand_over(deadline, true);
	if (!saver.state.agent)
		return false;
	left = link_close(&saver.link, deadline, &report);
	if (report.position != UINT64_MAX)
		take_report(&report);
	if (sent && left && saver.phase != FAILED && saver.health.durable >= saver.health.needed)
		return true;
	if (!left && !saver.link.pid && now_ns() < deadline)
		agent_died();
	saver.state.agent = 0;
	give_up_segment();
	return false;
}

bool saver_finish(uint64_t limit_ns)
{
	uint64_t deadline = deadline_in(limit_ns);
	int tries = FINISH_TRIES;
	bool durable;

	if (!is_driver())
		return false;
	saver.slack = FINAL_SLACK;
	do {
		durable = try_finish(deadline);
	} while (!durable && --tries && now_ns() < deadline);
	if (!durable && saver.health.protected)
		say("%s: protection is lost: the last commit did not end in time; "
		    "a resume may do the latest work again",
		    saver.health.path);
	saver.health.protected = durable;
	saver.state.agent = 0;
	saver.driver = 0;
	return durable;
}

void saver_abandon(uint64_t limit_ns)
{
	struct agent_report report;

	if (!is_driver())
		return;
	saver.driver = 0;
	link_close(&saver.link, deadline_in(limit_ns), &report);
}

void saver_detach(void)
{
	link_detach(&saver.link);
	free(saver.manifest);
	free(saver.status);
	memset(&saver, 0, sizeof(saver));
	saver.link.socket = -1;
}

const struct saver_state *saver_state(void)
{
	saver.state.protected = saver.health.protected;
	return &saver.state;
}
