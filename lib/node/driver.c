// SPDX-License-Identifier: MIT
/* The driver's loop, for the length of one filch_run(). */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "node/node.h"
#include "node/saver.h"
#include "recovery/hub.h"
#include "recovery/show.h"
#include "recovery/table.h"

/* In ticks. */
#define CHORES_EVERY 100

enum {
	POLL_DOORBELL,
	POLL_SAVER,
	POLL_OUTPUT,
	POLL_CREW
};

static struct {
	struct pollfd fds[POLL_CREW + WORKERS_MAX];
	uint64_t next_tick, ticks;
	bool working; /* there are workers */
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
	if (node.opt.job)
		saver_pollfd(&loop.fds[POLL_SAVER]);
	output_pollfd(&loop.fds[POLL_OUTPUT]);
	ppoll(loop.fds, POLL_CREW + (loop.working ? board.nr_seats : 0), &limit, NULL);
	if (loop.fds[POLL_DOORBELL].revents)
		eventfd_read(board.doorbell, &rings);
}

static void stop_work(void)
{
	if (!loop.working)
		return;
	loop.working = false;
	crew_stop();
	hub_stop();
	blame_forget();
	fork_restore();
}

static void step_saver(uint64_t now)
{
	struct saver_state before = *saver_state();

	saver_step(now);
	if (before.agent != saver_state()->agent || before.protected != saver_state()->protected)
		report_status(JOB_RUNNING);
}

static void step(struct id root)
{
	uint64_t now = now_ns();
	bool tick = now >= loop.next_tick;

	if (tick)
		loop.next_tick = now + TICK_NS;
	if (loop.working) {
		if (tick)
			board_tick(now);
		exchange();
		if (row_result(table_find(root)))
			stop_work();
		else
			crew_check(loop.fds + POLL_CREW, tick);
	}
	if (tick && ++loop.ticks % CHORES_EVERY == 0) {
		table_sweep();
		report_status(JOB_RUNNING);
	}
	if (node.opt.job && (tick || loop.fds[POLL_SAVER].revents))
		step_saver(now);
}

int drive(const struct fact_task *root)
{
	node.failure = 0;
	loop.next_tick = now_ns() + TICK_NS;
	loop.working = !row_result(table_find(root->id));
	fork_flush();
	if (loop.working) {
		fork_prepare();
		exchange_start();
		crew_start(root);
		report_status(JOB_RUNNING);
		if (node.opt.job)
			saver_step(now_ns());
	}
	output_start(root->id);
	while (!node.failure && !stop_asked()) {
		if (output_step() && !loop.working)
			break;
		wait_for_news();
		step(root->id);
	}
	if (node.failure && loop.working)
		output_step();
	stop_work();
	if (stop_asked())
		return EX_TEMPFAIL;
	if (node.failure || show_done())
		return node.failure;
	table_drop(table_find(root->id));
	return refuse(EX_SOFTWARE,
		      "a part of the output was lost: a task wrote over shared memory");
}
