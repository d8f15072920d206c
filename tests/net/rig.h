/* SPDX-License-Identifier: MIT */
/*
 * Nodes on loopback, one process each. The test is node 1, and starts the others before it opens
 * its own port. All keep what they see in shared memory.
 */
#ifndef TESTS_NET_RIG_H
#define TESTS_NET_RIG_H

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "net/net.h"

#define NODES 8

struct seen {
	struct endpoint self;
	pid_t pid;
	_Atomic bool open;
	_Atomic unsigned int frames, breaks, pulses, gasps, judged;
	_Atomic unsigned int stage; /* for a test's own use */
	struct endpoint from, broken;
	uint64_t pulsed;
	enum link_end how;
	char why[256];
	char story[256]; /* the text frames, and a "!" for each break */
};

static struct seen *nodes, *me;

/* What the next node to open gets. */
static struct net_setup setup = { .secret = "the secret", .terms = "terms", .terms_size = 6 };
static const char *listen_on = "127.0.0.1";

static void (*on_frame)(const struct endpoint *from, const void *frame, size_t size);
static void (*on_broke)(const struct endpoint *peer);

static inline void tell(const char *text)
{
	size_t length = strlen(me->story);

	snprintf(me->story + length, sizeof(me->story) - length, "%s", text);
}

static inline void saw_frame(const struct endpoint *from, const void *frame, size_t size)
{
	CHECK_EQ((uintptr_t)frame % 8, 0);
	me->from = *from;
	if (size && size < 16 && strnlen(frame, size) == size - 1)
		tell(frame);
	if (on_frame)
		on_frame(from, frame, size);
	me->frames++;
}

static inline void saw_break(const struct endpoint *peer, enum link_end how, const char *why)
{
	me->broken = *peer;
	me->how = how;
	snprintf(me->why, sizeof(me->why), "%s", why);
	tell("!");
	if (on_broke)
		on_broke(peer);
	me->breaks++;
}

static inline void saw_pulse(uint64_t node)
{
	me->pulsed = node;
	me->pulses++;
}

static inline void saw_gasp(uint64_t node)
{
	me->pulsed = node;
	me->gasps++;
}

static inline char *judge(const void *terms, size_t size)
{
	me->judged++;
	if (size == setup.terms_size && !memcmp(terms, setup.terms, size))
		return NULL;
	return xformat("%s are not %s", (const char *)terms, (const char *)setup.terms);
}

static inline struct address address_of(const char *text)
{
	struct address *found, first;
	size_t count;

	CHECK(!address_resolve(text, 0, &found, &count));
	first = found[0];
	free(found);
	return first;
}

static inline void *shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static inline void node_open(uint64_t id)
{
	nodes = nodes ?: shared(NODES * sizeof(*nodes));
	me = &nodes[id];
	setup.listen = address_of(listen_on);
	setup.node = id;
	setup.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	setup.events = (struct net_events){ saw_frame, saw_break, saw_pulse, judge, saw_gasp };
	CHECK_EQ(net_open(&setup), 0);
	me->self = (struct endpoint){ id, setup.listen };
	me->pid = getpid();
	me->open = true;
}

static inline void turn_within(uint64_t limit)
{
	net_flush();
	net_wait(limit);
	net_step();
}

static inline void turn(void)
{
	turn_within(2 * MSEC);
}

#define SERVE_UNTIL(cond)                                          \
	for (uint64_t end_ = now_ns() + 40 * SEC; !(cond); turn()) \
		if (now_ns() > end_)                               \
	FAIL("gave up waiting for %s; the last break: %s", #cond, me->why)

static inline void serve_for(uint64_t ns)
{
	for (uint64_t end = now_ns() + ns; now_ns() < end;)
		turn();
}

/* Start a node that runs @body, unless that is NULL, and then serves for ever. */
static inline struct seen *node_start(uint64_t id, void (*body)(void))
{
	pid_t pid;

	nodes = nodes ?: shared(NODES * sizeof(*nodes));
	pid = fork();
	CHECK_GE(pid, 0);
	if (!pid) {
		node_open(id);
		if (body)
			body();
		for (;;)
			turn_within(SEC);
	}
	WAIT_FOR(nodes[id].open);
	return &nodes[id];
}

static inline void node_kill(const struct seen *node)
{
	kill(node->pid, SIGKILL);
	CHECK_EQ(waitpid(node->pid, NULL, 0), node->pid);
}

static inline void send_text(const struct endpoint *to, const char *text)
{
	net_send(to, text, strlen(text) + 1, NULL, 0);
}

static inline void echo_frame(const struct endpoint *from, const void *frame, size_t size)
{
	net_send(from, NULL, 0, frame, size);
}

static inline void echo(void)
{
	on_frame = echo_frame;
}

/* Send @text to a node that echoes, and wait for it to come back. */
static inline void round_trip(const struct endpoint *to, const char *text)
{
	unsigned int frames = me->frames;

	send_text(to, text);
	SERVE_UNTIL(me->frames > frames);
}

static inline void expect_break(const struct endpoint *to, enum link_end how, const char *cause)
{
	unsigned int breaks = me->breaks;

	send_text(to, "lost");
	SERVE_UNTIL(me->breaks > breaks);
	CHECK_HAS(me->why, cause);
	CHECK_EQ(me->how, how);
	CHECK_EQ(me->broken.node, to->node);
	CHECK(address_equal(&me->broken.address, &to->address));
	CHECK_EQ(net_backlog(to->node ?: NODES), 0);
}

static inline void forbid(const char *call)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	CHECK(!seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(call),
				0));
	if (seccomp_load(filter))
		SKIP("no seccomp");
	seccomp_release(filter);
}

/* A test that runs twice, the second time with io_uring forbidden as Docker forbids it. */
#define TEST_ENGINES(name)                \
	static void name(void);           \
	TEST(name)                        \
	{                                 \
		name();                   \
	}                                 \
	TEST(name##_by_epoll)             \
	{                                 \
		forbid("io_uring_setup"); \
		name();                   \
	}                                 \
	static void name(void)

#endif
