// SPDX-License-Identifier: MIT
/* The life of a job: from main's first call into the library to the end of the process. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cluster/cluster.h"
#include "node/abroad.h"
#include "node/accord.h"
#include "node/home.h"
#include "node/kernel.h"
#include "node/lease.h"
#include "node/node.h"
#include "node/redo.h"
#include "node/saver.h"
#include "node/transcript.h"
#include "node/venue.h"
#include "pool/heap.h"
#include "pool/pool.h"
#include "recovery/archive.h"
#include "sched/sched.h"

/* How long a slow disk may hold up main, and the program's end. */
#define FLUSH_NS SEC
#define FINISH_NS (30 * SEC)

struct node_state node;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool exiting;

/* Blobs can take any time to write, so only a disk that makes no progress is given up. */
static void close_job(enum job_state state, uint64_t limit_ns)
{
	uint64_t before;

	if (!node.saving)
		return;
	do {
		before = archive_handed();
		if (state != JOB_STOPPED)
			saver_flush(limit_ns / 2);
	} while (archive_handed() != before && !stop_draining());
	report_status(state);
	node.saving = false;
	if (!saver_finish(stop_draining() ? stop_time_left() : limit_ns / 2))
		say("%s lacks the newest results; a resume will compute them again", node.job.path);
}

static void at_exit(int own, void *unused)
{
	int status = own, unpublished;

	(void)unused;
	if (getpid() != node.driver)
		return;
	/* The answer need not wait for the disk. */
	fflush(stdout);
	exiting = true;
	stop_defer();
	inputs_pause();
	if (node.opt.cluster) {
		abroad_seize();
		status = accord_exit(own & UINT8_MAX);
	}
	unpublished = transcript_finish();
	status = status ? status : unpublished;
	if (node.opt.cluster) {
		accord_part(status);
		lease_stop();
	}
	close_job(node.quit && status == EX_TEMPFAIL	 ? JOB_STOPPED :
		  status || (node.failure && !node.quit) ? JOB_FAILED :
							   JOB_FINISHED,
		  FINISH_NS);
	if (node.quit && status == EX_TEMPFAIL && stop_draining())
		stop_explain();
	if (node.opt.stats)
		report_stats();
	inputs_resume();
	/* glibc goes on with the remaining handlers. */
	if ((status ^ own) & UINT8_MAX)
		exit(status);
}

static int open_home(void)
{
	int status = node.opt.job ? home_open() : 0;

	if (!status)
		transcript_lead(node.opt.replay ? NULL : node.opt.job, true);
	return status;
}

static int open_node(void)
{
	int status;

	node.driver = getpid();
	status = options_read(&node.opt);
	if (node.opt.serial) {
		node.opt.workers = 1;
		pool_guard();
	} else {
		kernel_open();
	}
	if (!status)
		status = heap_open(node.opt.blob_memory, home_spill());
	archive_start(&(struct archive_rules){ node.opt.overhead, redo_drops });
	if (!status)
		status = transcript_open(&node.opt);
	if (!status && node.opt.cluster)
		status = board_open(&node.opt);
	if (!status)
		status = node.opt.cluster ? venue_open() : open_home();
	if (status)
		return status;
	stop_listen_for_deadlines();
	on_exit(at_exit, NULL);
	return node.closed;
}

int life_enter(void)
{
	pthread_mutex_lock(&lock);
	inputs_pause();
	stop_defer();
	if (!node.driver || node.driver == getpid())
		abroad_lock();
	if (!node.driver)
		node.closed = open_node();
	if (node.driver != getpid())
		return refuse(EX_SOFTWARE, "filch was called in a fork of a process that had "
					   "called it; fork before the first call");
	return node.closed;
}

void main_enter(void)
{
	int status = life_enter();

	if (!status)
		return;
	main_leave();
	exit(status);
}

void main_leave(void)
{
	bool ours = node.driver == getpid(), quits = ours && node.quit && !exiting;

	if (!quits)
		stop_allow();
	if (ours)
		abroad_unlock();
	inputs_resume();
	pthread_mutex_unlock(&lock);
	if (quits)
		exit(node.closed);
}

int life_pause(int status)
{
	if (!node.saving || node.quit)
		return status;
	if (stop_asked()) {
		close_job(JOB_STOPPED, 0);
		stop_explain();
		return node.closed = EX_TEMPFAIL;
	}
	report_status(JOB_RUNNING);
	saver_flush(FLUSH_NS);
	return status;
}
