/* SPDX-License-Identifier: MIT */
/* The driver's hold on one agent: its process, and the stream to it. */
#ifndef NODE_AGENT_LINK_H
#define NODE_AGENT_LINK_H

#include <poll.h>

#include "node/agent.h"
#include "node/agent_wire.h"

#define AGENT_ABROAD (-1)

struct agent_link {
	pid_t pid;	 /* 0 once reaped, and AGENT_ABROAD for one on another node */
	int socket;	 /* -1 once the stream has ended */
	int wait_status; /* once reaped */
	struct byte_queue out;
	uint64_t position; /* bytes of orders queued for this agent, sent or not */
};

/* Start an agent. Returns 0 or -errno. */
int link_open(struct agent_link *link, const struct agent_setup *setup);

/* Take @socket, behind which another node starts an agent. */
void link_adopt(struct agent_link *link, int socket);

/* Room for the body of the next order; link_push() queues that order. */
void *link_body(struct agent_link *link, size_t room);
void link_push(struct agent_link *link, enum order_kind kind, size_t size);
void link_push_text(struct agent_link *link, enum order_kind kind, const char *text);

/* Send what the socket takes. Returns whether that was all. */
bool link_send(struct agent_link *link);

/* Take the next report, if one is there. The end of the stream closes the socket. */
bool link_receive(struct agent_link *link, struct agent_report *report);

/* Returns whether the agent is gone. */
bool link_reap(struct agent_link *link);

/*
 * End the stream and reap the agent, which is killed at @deadline. @report becomes its last
 * one, if any came. Returns whether it left by itself. Safe in a signal handler.
 */
bool link_close(struct agent_link *link, uint64_t deadline, struct agent_report *report);

/* Sleep until @fd is ready, for at most @ns. */
void link_wait(struct pollfd *fd, uint64_t ns);

/* In a child of the driver: let go, and leave the agent be. */
void link_detach(struct agent_link *link);

#endif
