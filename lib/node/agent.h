/* SPDX-License-Identifier: MIT */
/*
 * The agent: the process that writes to the job folder, or to one other store, so that the driver
 * never waits for it.
 *
 * It is cloned without fork(), which would run the user's atfork handlers and show it to the
 * user's wait() and SIGCHLD. So it may inherit a lock that another thread of the driver held,
 * and must do without malloc() and stdio streams. The driver speaks for it.
 */
#ifndef NODE_AGENT_H
#define NODE_AGENT_H

#include "job/job.h"
#include "store/site.h"

struct agent_setup {
	struct job job;	  /* its folder is -1 unless the agent needs that */
	struct site site; /* to write to in place of the job folder, if it has a path */
	bool hasty;	  /* commit without waiting for more: the medium is memory */
	bool no_ring;	  /* trying io_uring has killed an agent */
	bool successor;	  /* an earlier agent may have met an error that is reported only once */
};

/*
 * Start an agent, and set @socket to the driver's end. Returns its pid, which only a wait
 * with __WALL sees, or -errno.
 */
pid_t agent_spawn(const struct agent_setup *setup, int *socket);

/* The same way of starting serves the agent of lease.h too. */
struct agent_role {
	const char *name;
	int keep;			    /* a descriptor that stays open */
	void (*prepare)(const void *setup); /* or NULL: in the agent, while it has one thread */
	/* In the agent. The stream on @socket ends with the driver, and so must this. */
	void (*serve)(const void *setup, int socket);
	bool keeps_kernel; /* kernel_fd() stays open too */
};

pid_t agent_spawn_as(const struct agent_role *role, const void *setup, int *socket);

/* The clone alone. Returns its pid, -errno, or 0 in the child, where all signals are blocked. */
pid_t agent_clone(void);

/* In the agent: carry out the orders that come on @socket, to their end. */
void agent_serve(const struct agent_setup *setup, int socket);

#endif
