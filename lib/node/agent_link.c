// SPDX-License-Identifier: MIT
#include "node/agent_link.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* An agent that a dead disk holds in the kernel outlasts SIGKILL, and is left to init. */
#define KILL_WAIT (50 * MSEC)
#define REAP_POLL (50 * USEC)

static void close_socket(struct agent_link *link)
{
	if (link->socket >= 0)
		close(link->socket);
	link->socket = -1;
}

void link_adopt(struct agent_link *link, int socket)
{
	close_socket(link);
	link->socket = socket;
	link->pid = AGENT_ABROAD;
	link->position = 0;
	queue_consume(&link->out, queue_length(&link->out));
}

int link_open(struct agent_link *link, const struct agent_setup *setup)
{
	int socket;
	pid_t pid = agent_spawn(setup, &socket);

	if (pid < 0)
		return pid;
	link_adopt(link, socket);
	link->pid = pid;
	return 0;
}

void *link_body(struct agent_link *link, size_t room)
{
	return (struct order *)queue_reserve(&link->out, order_size(room)) + 1;
}

void link_push(struct agent_link *link, enum order_kind kind, size_t size)
{
	struct order order = { .kind = kind, .size = (uint32_t)size };

	memcpy(queue_reserve(&link->out, order_size(size)), &order, sizeof(order));
	link->out.tail += order_size(size);
	link->position += order_size(size);
}

void link_push_text(struct agent_link *link, enum order_kind kind, const char *text)
{
	size_t size = strlen(text);

	memcpy(link_body(link, size), text, size);
	link_push(link, kind, size);
}

bool link_send(struct agent_link *link)
{
	struct byte_queue *out = &link->out;

	if (queue_length(out)) {
		ssize_t size =
			send(link->socket, out->data + out->head, queue_length(out), MSG_NOSIGNAL);

		if (size > 0)
			queue_consume(out, (size_t)size);
	}
	return !queue_length(out);
}

bool link_receive(struct agent_link *link, struct agent_report *report)
{
	ssize_t size;

	if (link->socket < 0)
		return false;
	size = recv(link->socket, report, sizeof(*report), 0);
	if (size == sizeof(*report))
		return true;
	if (size >= 0 || (errno != EAGAIN && errno != EINTR))
		close_socket(link);
	return false;
}

bool link_reap(struct agent_link *link)
{
	/* If another wait took the agent first, its end is unknown: take it for a kill. */
	int status = SIGKILL;

	if (link->pid == AGENT_ABROAD ?
		    link->socket < 0 :
		    link->pid && waitpid(link->pid, &status, WNOHANG | __WALL)) {
		link->pid = 0;
		link->wait_status = status;
	}
	return !link->pid;
}

void link_wait(struct pollfd *fd, uint64_t ns)
{
	struct timespec limit = { .tv_sec = (time_t)(ns / SEC), .tv_nsec = (long)(ns % SEC) };

	ppoll(fd, 1, &limit, NULL);
}

static bool await_exit(struct agent_link *link, uint64_t deadline, struct agent_report *report)
{
	for (;;) {
		/* Reaped first, so that no report can come after the last read. */
		bool gone = link_reap(link);
		uint64_t now = now_ns();

		while (link_receive(link, report))
			;
		if (gone || now >= deadline)
			return gone;
		link_wait(&(struct pollfd){ .fd = link->socket, .events = POLLIN },
			  link->socket < 0 ? REAP_POLL : deadline - now);
	}
}

bool link_close(struct agent_link *link, uint64_t deadline, struct agent_report *report)
{
	bool gone;

	if (link->pid == AGENT_ABROAD)
		close_socket(link);
	shutdown(link->socket, SHUT_WR);
	gone = await_exit(link, deadline, report);
	if (!gone) {
		kill(link->pid, SIGKILL);
		await_exit(link, now_ns() + KILL_WAIT, report);
	}
	close_socket(link);
	return gone && !link->wait_status;
}

void link_detach(struct agent_link *link)
{
	close_socket(link);
	queue_free(&link->out);
	link->pid = 0;
}
