/* SPDX-License-Identifier: MIT */
/*
 * The agent: the process that writes to the job folder, so that the driver never waits for it.
 *
 * It is cloned without fork(), which would run the user's atfork handlers and show it to the
 * user's wait() and SIGCHLD. So it may inherit a lock that another thread of the driver held,
 * and must do without malloc() and stdio streams. The driver speaks for it.
 */
#ifndef NODE_AGENT_H
#define NODE_AGENT_H

#include "job/job.h"

/*
 * Start an agent for @job, and set @socket to the driver's end. Returns its pid, which only
 * a wait with __WALL sees, or -errno.
 */
pid_t agent_spawn(const struct job *job, bool try_ring, int *socket);

/* In the agent: carry out the orders that come on @socket, to their end. */
void agent_serve(const struct job *job, bool try_ring, int socket);

#endif
