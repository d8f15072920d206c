// SPDX-License-Identifier: MIT
/* The driver's loop, for the length of one filch_run(). */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "cluster/cluster.h"
#include "node/abroad.h"
#include "node/accord.h"
#include "node/dock.h"
#include "node/kernel.h"
#include "node/node.h"
#include "node/saver.h"
#include "recovery/blobs.h"
#include "recovery/hub.h"
#include "recovery/show.h"
#include "recovery/table.h"

/* In ticks. */
#define CHORES_EVERY 100
#define STILL_TICKS 3

#define FOLLOW_NS SEC

enum {
	POLL_DOORBELL,
	POLL_OUTPUT,
	POLL_KERNEL,
	POLL_CREW
};

static struct {
	struct pollfd fds[POLL_CREW + WORKERS_MAX + SAVER_FEEDS_MAX];
	nfds_t savers, count; /* where the feeds' descriptors start, and end */
	uint64_t next_tick, ticks;
	unsigned int still; /* for how many ticks nothing has moved */
} loop;

static void wait_for_news(void)
{
	uint64_t now = now_ns();
	struct timespec limit = { 0, now < loop.next_tick ? (long)(loop.next_tick - now) : 0 };

	eventfd_t rings;

	for (int i = 0; i < POLL_CREW; i++)
		loop.fds[i] = (struct pollfd){ .fd = -1 };
	if (node.working) {
		loop.fds[POLL_DOORBELL] = (struct pollfd){ .fd = board.doorbell, .events = POLLIN };
		loop.fds[POLL_KERNEL] = (struct pollfd){ .fd = kernel_fd(), .events = POLLIN };
		crew_pollfds(loop.fds + POLL_CREW);
	}
	loop.count = loop.savers = POLL_CREW + (node.working ? board.nr_seats : 0);
	if (node.saving)
		loop.count += saver_pollfds(loop.fds + loop.savers);
	output_pollfd(&loop.fds[POLL_OUTPUT]);
	if (node.opt.cluster) {
		abroad_poll(loop.fds, loop.count, (uint64_t)limit.tv_nsec);
		return;
	}
	ppoll(loop.fds, loop.count, &limit, NULL);
	if (loop.fds[POLL_DOORBELL].revents)
		eventfd_read(board.doorbell, &rings);
}

static bool has_result(void)
{
	return row_result(table_find(node.root->id));
}

bool driver_has_outcome(void)
{
	return has_result() || finish_pending();
}

static void stop_work(void)
{
	if (!node.working)
		return;
	node.working = false;
	crew_stop();
	fork_restore();
}

static bool saver_is_ready(void)
{
	for (nfds_t i = loop.savers; i < loop.count; i++)
		if (loop.fds[i].revents)
			return true;
	return false;
}

static void step_saver(uint64_t now)
{
	uint64_t before = saver_state()->shape;

	saver_step(now);
	if (before != saver_state()->shape)
		report_status(JOB_RUNNING);
}

/* With --keep-going: whether all that is left waits for a failed task. */
static bool stuck(void)
{
	bool full = false;

	loop.still = failure_any() && board_is_still() ? loop.still + 1 : 0;
	if (loop.still < STILL_TICKS || (node.opt.cluster && !cluster_is_still()))
		return false;
	for (const struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		full |= seat->out_of_stacks;
	if (full)
		say("too many tasks wait for failed ones; some independent work was not started");
	return true;
}

static bool state_is_owed(void)
{
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		if (seat->busy_since && seat->owes_state && !board_deserted(seat))
			return true;
	return false;
}

static void step_workers(uint64_t now, bool tick)
{
	bool owed = true;

	if (stop_draining()) {
		board.news->draining = true;
		owed = state_is_owed();
	}
	if (tick)
		board_tick(now);
	exchange();
	stop_drain(owed);
	if (driver_has_outcome())
		stop_work();
	else if (!stop_draining())
		crew_check(loop.fds + POLL_CREW, tick);
	if (tick && node.working && stuck())
		node.failure = EX_SOFTWARE;
}

static void start_work(void)
{
	exchange_start();
	blame_start();
	if (node.opt.serial) {
		crew_serial();
		return;
	}
	node.working = true;
	fork_prepare();
	crew_start();
	report_status(JOB_RUNNING);
	if (node.saving)
		saver_step(now_ns());
}

static void clear_work(void)
{
	stop_work();
	if (!board.seats)
		return;
	hub_stop();
	if (node.opt.cluster)
		dock_clear();
}

/* After a fence the workers start afresh, from the facts. */
static void step_cluster(void)
{
	abroad_hold_lease();
	if (accord_fenced() && node.working)
		clear_work();
	accord_step();
	if (!accord_fenced() && !node.working && !driver_has_outcome() && !node.failure &&
	    !stop_draining())
		start_work();
}

static void step(void)
{
	uint64_t now = now_ns();
	bool tick = now >= loop.next_tick;

	if (tick)
		loop.next_tick = now + TICK_NS;
	if (loop.fds[POLL_KERNEL].revents)
		crew_hear_kernel();
	if (node.opt.cluster)
		step_cluster();
	if (node.working)
		step_workers(now, tick);
	else
		stop_drain(false);
	if (tick && ++loop.ticks % CHORES_EVERY == 0) {
		table_sweep();
		blobs_expire();
		heap_trim();
		report_status(JOB_RUNNING);
	}
	if (node.saving && (tick || saver_is_ready()))
		step_saver(now);
}

static void clear_up(void)
{
	clear_work();
	failure_sum_up();
	if (!board.seats)
		return;
	blame_forget();
	/* Nobody will inherit what the workers held. */
	blobs_expire();
	blobs_expire();
}

/* In a cluster only the lead shows output as it comes. */
static bool has_ended(void)
{
	bool shown;

	if (node.failure || stop_asked() || (node.opt.cluster && accord_decided()))
		return true;
	shown = (node.opt.cluster && !accord_shows()) || output_step();
	return shown && !node.working && (!node.opt.cluster || driver_has_outcome());
}

/* Show what a failed task on another node has printed. */
static void follow_output(void)
{
	uint64_t since = now_ns();

	stop_work();
	while (!cluster_has_followed(since) && now_ns() < since + FOLLOW_NS && !stop_draining()) {
		abroad_poll(&(struct pollfd){ 0 }, 1, MSEC);
		output_finish();
	}
}

static int conclude(void)
{
	bool cut_short = finish_pending();

	if (node.failure == EX_SOFTWARE && (!node.opt.cluster || accord_shows()))
		output_finish();
	if (node.failure == EX_SOFTWARE && node.opt.cluster && accord_shows())
		follow_output();
	finish_settle(!node.failure && !stop_asked());
	stop_work();
	if (node.opt.cluster)
		accord_end_run(cut_short);
	clear_up();
	stop_drain(false);
	if (stop_asked() || node.quit)
		return EX_TEMPFAIL;
	if (node.failure || cut_short || show_done())
		return node.failure;
	table_drop(table_find(node.root->id));
	return refuse(EX_SOFTWARE,
		      "a part of the output was lost: a task wrote over shared memory");
}

int drive(const struct fact_task *root)
{
	node.failure = 0;
	loop.still = 0;
	loop.next_tick = now_ns() + TICK_NS;
	fork_flush();
	if (node.opt.cluster)
		accord_begin(root->id);
	node.root = root;
	output_start(root->id);
	if (node.opt.cluster && !accord_decided())
		step_cluster();
	else if (!node.opt.cluster && !has_result())
		start_work();
	while (!has_ended()) {
		wait_for_news();
		step();
	}
	return conclude();
}
