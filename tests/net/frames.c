// SPDX-License-Identifier: MIT
/* Frames between nodes that behave. */
#include <pthread.h>

#include "rig.h"

static unsigned char pattern[FRAME_MAX + 256];

static const size_t sizes[] = { 0,     1,     7,     8,	    9,	   2000,  2048,	  16376,
				16384, 16385, 32767, 32768, 32781, 99999, 196608, FRAME_MAX };

static void fill_pattern(void)
{
	arc4random_buf(pattern, sizeof(pattern));
}

static void check_pattern(const struct endpoint *from, const void *frame, size_t size)
{
	(void)from;
	CHECK_EQ(size, sizes[me->frames % ARRAY_SIZE(sizes)]);
	CHECK(!memcmp(frame, pattern + me->frames % 256, size));
}

static void send_pattern(const struct endpoint *to, unsigned int number)
{
	size_t size = sizes[number % ARRAY_SIZE(sizes)], head = size % 13;

	net_send(to, pattern + number % 256, head, pattern + number % 256 + head, size - head);
}

TEST_ENGINES(frames_of_every_size_come_whole_and_in_order)
{
	const unsigned int count = 30 * ARRAY_SIZE(sizes);
	struct seen *peer = node_start(2, echo);

	fill_pattern();
	node_open(1);
	on_frame = check_pattern;
	for (unsigned int i = 0; i < count; i++) {
		send_pattern(&peer->self, i);
		if (i > count / 4)
			turn_within(0);
	}
	SERVE_UNTIL(me->frames == count);
	CHECK_EQ(me->breaks + peer->breaks, 0);
	CHECK_EQ(peer->judged, 1);
	SERVE_UNTIL(!net_backlog(0));
}

TEST(a_frame_names_the_senders_own_address)
{
	struct seen *peer = node_start(2, echo);

	listen_on = "127.0.0.9";
	node_open(1);
	round_trip(&peer->self, "a");
	CHECK_EQ(peer->from.node, 1);
	CHECK_STR(address_text(&peer->from.address), address_text(&me->self.address));
	CHECK_EQ(me->from.node, 2);
	CHECK_STR(address_text(&me->from.address), address_text(&peer->self.address));
}

TEST(the_wildcard_takes_ipv4)
{
	struct endpoint to;

	listen_on = "::";
	to = node_start(2, echo)->self;
	to.address = address_of(xformat("127.0.0.1:%u", to.address.port));
	listen_on = "127.0.0.1";
	node_open(1);
	round_trip(&to, "a");
	CHECK(address_equal(&nodes[2].from.address, &me->self.address));
}

TEST_ENGINES(node_0_is_whoever_answers)
{
	struct seen *peer = node_start(2, echo);
	struct endpoint anyone = { .address = peer->self.address };

	node_open(1);
	send_text(&anyone, "a");
	send_text(&anyone, "b");
	SERVE_UNTIL(me->frames == 2);
	CHECK_EQ(me->from.node, 2);
	send_text(&peer->self, "c");
	send_text(&anyone, "d");
	send_text(&peer->self, "e");
	SERVE_UNTIL(me->frames == 5);
	CHECK_STR(me->story, "abcde");
	CHECK_EQ(peer->judged, 1);
}

TEST(node_0_joins_a_link_that_is_up)
{
	struct seen *peer = node_start(2, echo);

	node_open(1);
	round_trip(&peer->self, "a");
	round_trip(&(struct endpoint){ .address = peer->self.address }, "b");
	CHECK_STR(me->story, "ab");
	CHECK_STR(peer->story, "ab");
}

#define BULK_FRAMES 300

static void pour(void)
{
	WAIT_FOR(nodes[1].open);
	/* With no limit to speak of: only a backlog that drains can end the wait. */
	for (unsigned int sent = 0; sent < BULK_FRAMES; turn_within(3600 * SEC))
		for (; sent < BULK_FRAMES && net_backlog(1) < MIB; sent++)
			net_send(&nodes[1].self, NULL, 0, pattern, 192 * KIB);
}

TEST_ENGINES(the_wait_ends_when_a_backlog_has_drained)
{
	node_start(2, pour);
	node_open(1);
	SERVE_UNTIL(me->frames == BULK_FRAMES);
	CHECK_EQ(me->breaks, 0);
}

TEST_ENGINES(a_peer_that_reads_nothing_holds_up_no_other)
{
	struct seen *stopped = node_start(2, echo), *other = node_start(3, echo);

	node_open(1);
	round_trip(&stopped->self, "a");
	kill(stopped->pid, SIGSTOP);
	for (int i = 0; i < 128; i++)
		net_send(&stopped->self, NULL, 0, pattern, FRAME_MAX);
	round_trip(&other->self, "b");
	SERVE_UNTIL(!net_backlog(3));
	CHECK_GE(net_backlog(2), 8 * MIB);
	CHECK_EQ(net_backlog(0), net_backlog(2));
	net_drop(2);
	SERVE_UNTIL(!net_backlog(0));
	CHECK_STR(me->story, "ab");
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&lock);
		net_step();
		net_flush();
		pthread_mutex_unlock(&lock);
		net_wait(3600 * SEC);
	}
	return unused;
}

static void fork_a_worker(void)
{
	pid_t pid = fork();

	if (!pid) {
		net_detach();
		_exit(0);
	}
	CHECK_EQ(waitpid(pid, NULL, 0), pid);
}

TEST_ENGINES(another_thread_sends_and_forks)
{
	const unsigned int count = 20 * ARRAY_SIZE(sizes);
	struct seen *peer = node_start(2, echo);
	pthread_t thread;

	fill_pattern();
	node_open(1);
	on_frame = check_pattern;
	CHECK(!pthread_create(&thread, NULL, serve, NULL));
	for (unsigned int i = 0; i < count; i++) {
		pthread_mutex_lock(&lock);
		send_pattern(&peer->self, i);
		if (i % 10 == 0)
			fork_a_worker();
		pthread_mutex_unlock(&lock);
		eventfd_write(setup.doorbell, 1);
	}
	WAIT_FOR(me->frames == count);
	CHECK_EQ(me->breaks + peer->breaks, 0);
}

static void check_waits(void)
{
	uint64_t start;
	eventfd_t count;

	node_open(1);
	eventfd_write(setup.doorbell, 1);
	turn_within(3600 * SEC);
	CHECK_EQ(eventfd_read(setup.doorbell, &count), -1);
	start = now_ns();
	turn_within(30500 * USEC);
	CHECK_GE(now_ns() - start, 30500 * USEC);
}

TEST_ENGINES(a_wait_ends_by_the_doorbell_or_the_limit)
{
	check_waits();
}

TEST(a_wait_does_without_epoll_pwait2)
{
	forbid("io_uring_setup");
	forbid("epoll_pwait2");
	check_waits();
}
