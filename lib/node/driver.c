// SPDX-License-Identifier: MIT
/* The driver's loop, for the length of one filch_run(). */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "node/node.h"
#include "node/saver.h"
#include "recovery/blobs.h"
#include "recovery/hub.h"
#include "recovery/show.h"
#include "recovery/table.h"

/* In ticks. */
#define CHORES_EVERY 100
#define STILL_TICKS 3

enum {
	POLL_DOORBELL,
	POLL_SAVER,
	POLL_OUTPUT,
	POLL_CREW
};

static struct {
	struct pollfd fds[POLL_CREW + WORKERS_MAX];
	uint64_t next_tick, ticks;
	unsigned int still; /* for how many ticks nothing has moved */
	bool working;	    /* there are workers */
} loop;

static void wait_for_news(void)
{
	uint64_t now = now_ns();
	struct timespec limit = { 0, now < loop.next_tick ? (long)(loop.next_tick - now) : 0 };
	eventfd_t rings;

	for (int i = 0; i < POLL_CREW; i++)
		loop.fds[i] = (struct pollfd){ .fd = -1 };
	if (loop.working) {
		loop.fds[POLL_DOORBELL] = (struct pollfd){ .fd = board.doorbell, .events = POLLIN };
		crew_pollfds(loop.fds + POLL_CREW);
	}
	if (node.saving)
		saver_pollfd(&loop.fds[POLL_SAVER]);
	output_pollfd(&loop.fds[POLL_OUTPUT]);
	ppoll(loop.fds, POLL_CREW + (loop.working ? board.nr_seats : 0), &limit, NULL);
	if (loop.fds[POLL_DOORBELL].revents)
		eventfd_read(board.doorbell, &rings);
}

static bool has_result(void)
{
	return row_result(table_find(node.root->id));
}

static void stop_work(void)
{
	if (!loop.working)
		return;
	loop.working = false;
	crew_stop();
	fork_restore();
}

static void step_saver(uint64_t now)
{
	struct saver_state before = *saver_state();

	saver_step(now);
	if (before.agent != saver_state()->agent || before.protected != saver_state()->protected)
		report_status(JOB_RUNNING);
}

/* With --keep-going: whether all that is left waits for a failed task. */
static bool stuck(void)
{
	bool still = failure_any(), full = false;

	for (struct seat *seat = board.seats; still && seat < board.seats + board.nr_seats; seat++)
		still = seat->settled && !(seat->raised & RAISED_MAIL) && !seat_has_offers(seat);
	loop.still = still && board_sleepers() == board.nr_seats ? loop.still + 1 : 0;
	if (loop.still < STILL_TICKS)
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
	if (has_result() || finish_pending())
		stop_work();
	else if (!stop_draining())
		crew_check(loop.fds + POLL_CREW, tick);
	if (tick && loop.working && stuck())
		node.failure = EX_SOFTWARE;
}

static void step(void)
{
	uint64_t now = now_ns();
	bool tick = now >= loop.next_tick;

	if (tick)
		loop.next_tick = now + TICK_NS;
	if (loop.working)
		step_workers(now, tick);
	else
		stop_drain(false);
	if (tick && ++loop.ticks % CHORES_EVERY == 0) {
		table_sweep();
		blobs_expire();
		heap_trim();
		report_status(JOB_RUNNING);
	}
	if (node.saving && (tick || loop.fds[POLL_SAVER].revents))
		step_saver(now);
}

static void start_work(void)
{
	exchange_start();
	blame_start();
	if (node.opt.serial) {
		crew_serial();
		return;
	}
	loop.working = true;
	fork_prepare();
	crew_start();
	report_status(JOB_RUNNING);
	if (node.saving)
		saver_step(now_ns());
}

static void clear_up(void)
{
	stop_work();
	failure_sum_up();
	if (!board.seats)
		return;
	hub_stop();
	blame_forget();
	/* Nobody will inherit what the workers held. */
	blobs_expire();
	blobs_expire();
}

int drive(const struct fact_task *root)
{
	bool cut_short;

	node.root = root;
	node.failure = 0;
	loop.still = 0;
	loop.next_tick = now_ns() + TICK_NS;
	fork_flush();
	if (!has_result())
		start_work();
	output_start(root->id);
	while (!node.failure && !stop_asked()) {
		if (output_step() && !loop.working)
			break;
		wait_for_news();
		step();
	}
	if (node.failure == EX_SOFTWARE)
		output_finish();
	cut_short = finish_pending();
	finish_settle(!node.failure && !stop_asked());
	clear_up();
	stop_drain(false);
	if (stop_asked())
		return EX_TEMPFAIL;
	if (node.failure || cut_short || show_done())
		return node.failure;
	table_drop(table_find(root->id));
	return refuse(EX_SOFTWARE,
		      "a part of the output was lost: a task wrote over shared memory");
}
