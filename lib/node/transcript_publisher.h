/* SPDX-License-Identifier: MIT */
/*
 * The publisher copies the transcript to where it is read. It is a process, so that it may block,
 * and so that a driver's last words come out after its crash. Like an agent, it does without
 * malloc() and stdio streams.
 */
#ifndef NODE_TRANSCRIPT_PUBLISHER_H
#define NODE_TRANSCRIPT_PUBLISHER_H

#include "node/transcript_sink.h"

/* Shared by the driver and its publisher. A plain field is written before the atomic after it. */
struct publisher_orders {
	pid_t driver;
	struct sink_target shown, kept; /* --stdout or the real one, and the job's copy */
	int shown_fd;			/* in the driver, if shown has no path */
	bool first;
	_Atomic uint32_t term;	/* grows at each change of role; odd for a lead */
	_Atomic bool unclaimed; /* main has not called filch: lead when the driver is gone */
	bool whole;
	_Atomic uint32_t asked; /* how often to settle */
	int status;
	_Atomic uint32_t settled;
	_Atomic uint32_t bell; /* rung after every change, either way */
};

/* Returns the process, which wait() does not see, or -errno. */
pid_t publisher_spawn(struct publisher_orders *orders, int transcript);

void publisher_ring(struct publisher_orders *orders);

/* Sleep for at most @ns, unless the bell has been rung since it read @heard. */
void publisher_listen(struct publisher_orders *orders, uint32_t heard, uint64_t ns);

#endif
