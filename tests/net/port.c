// SPDX-License-Identifier: MIT
/* The port under strangers and crowds, and what net/ takes from the process. */
#include <fcntl.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <poll.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "net/state.h"
#include "puppet.h"

static size_t count_descriptors(void)
{
	size_t count = 0;

	for (int fd = 0; fd < 4096; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static void limit_descriptors(rlim_t soft, rlim_t hard)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ soft, hard }))
		SKIP("cannot have %lu descriptors", (unsigned long)hard);
}

TEST_ENGINES(garbage_is_dropped_without_an_event)
{
	static const char *const starts[] = { "", "GET / HTTP/1.1\r\n",
					      "\x16\x03\x01\x01\x01\x01" };
	size_t before;

	node_open(1);
	before = count_descriptors();
	for (size_t i = 0; i < 30; i++) {
		const char *start = starts[i % ARRAY_SIZE(starts)];
		int fd = connect_to(&me->self.address);
		char bytes[8000];

		arc4random_buf(bytes, sizeof(bytes));
		memcpy(bytes, start, strlen(start) + 1);
		CHECK_EQ(send(fd, bytes, sizeof(bytes), 0), sizeof(bytes));
		SERVE_UNTIL(has_ended(fd));
		close(fd);
	}
	SERVE_UNTIL(count_descriptors() == before);
	CHECK_EQ(me->judged + me->frames + me->breaks, 0);
}

TEST(silent_and_slow_strangers_are_dropped_in_time)
{
	uint64_t start = now_ns();
	struct puppet *ungreeted;
	int silent, slow;

	node_open(1);
	silent = connect_to(&me->self.address);
	slow = connect_to(&me->self.address);
	ungreeted = puppet_on(connect_to(&me->self.address), true);
	CHECK_EQ(send(slow, "\x16\x03\x01\x3f\x01", 5, 0), 5);
	while (!has_ended(slow)) {
		send(slow, "\x01", 1, MSG_NOSIGNAL);
		serve_for(100 * MSEC);
	}
	CHECK_GE(now_ns() - start, GREETING_LIMIT);
	SERVE_UNTIL(has_ended(silent));
	puppet_expect_end(ungreeted);
	CHECK_EQ(me->judged + me->frames + me->breaks, 0);
}

TEST(frames_before_a_hello_are_not_delivered)
{
	struct puppet *puppet;

	node_open(1);
	puppet = puppet_on(connect_to(&me->self.address), true);
	puppet_say(puppet, "early");
	puppet_expect_end(puppet);
	CHECK_EQ(me->frames + me->breaks, 0);
}

static void watch_descriptors(void)
{
	echo();
	for (;; turn()) {
		size_t count = count_descriptors();

		if (count > me->stage)
			me->stage = count;
	}
}

static void with_few_descriptors(void)
{
	limit_descriptors(64, 64);
	echo();
}

static struct seen *get_through_a_crowd(void (*body)(void))
{
	struct seen *peer;

	limit_descriptors(2048, 2048);
	peer = node_start(2, body);
	node_open(1);
	for (int i = 0; i < 1000; i++)
		connect_to(&peer->self.address);
	round_trip(&peer->self, "a");
	CHECK_EQ(peer->breaks + me->breaks, 0);
	return peer;
}

TEST_ENGINES(a_crowd_of_strangers_is_bounded_and_starves_no_peer)
{
	struct seen *peer = get_through_a_crowd(watch_descriptors);

	/* Those let in, two rounds of those pushed out, and what any node has. */
	CHECK_LE(peer->stage, 256 + 2 * 32 + 32);
}

TEST_ENGINES(strangers_make_way_when_descriptors_run_out)
{
	get_through_a_crowd(with_few_descriptors);
}

TEST(a_dial_waits_for_a_descriptor)
{
	struct seen *peer = node_start(2, echo), *other = node_start(3, NULL);
	int last = -1;

	node_open(1);
	net_set_patience(SEC);
	limit_descriptors(64, 64);
	for (int fd; (fd = dup(STDERR_FILENO)) >= 0;)
		last = fd;
	send_text(&peer->self, "a");
	serve_for(20 * MSEC);
	close(last);
	SERVE_UNTIL(me->frames);
	expect_break(&other->self, LINK_SILENT, "Too many open files");
}

#define BROOD 4096

static void be_broker(void)
{
	size_t before = mallinfo2().uordblks;

	limit_descriptors(128, 2 * BROOD);
	SERVE_UNTIL(me->frames == BROOD);
	for (uint64_t node = 0; node < BROOD; node++)
		send_text(&(struct endpoint){ .node = 100 + node }, "b");
	SERVE_UNTIL(!net_backlog(0));
	me->stage = 1 + (mallinfo2().uordblks - before) / BROOD;
}

TEST_ENGINES(a_broker_holds_4096_small_links)
{
	static struct puppet *puppets[BROOD];
	struct seen *broker;

	limit_descriptors(2 * BROOD, 2 * BROOD);
	broker = node_start(2, be_broker);
	node_open(1);
	me->self = broker->self;
	for (size_t i = 0; i < BROOD; i++) {
		struct puppet *puppet = puppets[i] = xalloc(sizeof(*puppet));

		*puppet = (struct puppet){ .fd = connect_to(&broker->self.address),
					   .tls.dials = true };
		while (!puppet_poll(puppet)->tls.secured)
			poll(&(struct pollfd){ puppet->fd, POLLIN, 0 }, 1, -1);
		puppet_greet(puppet, FRAME_HELLO,
			     (struct greeting){ .from = 100 + i, .serial = 1 });
		puppet_say(puppet, "");
	}
	WAIT_FOR(broker->stage);
	for (size_t i = 0; i < BROOD; i++) {
		puppet_expect(puppets[i], FRAME_WELCOME);
		CHECK_STR(puppet_expect(puppets[i], FRAME_DATA), "b");
	}
	printf("%u bytes a link\n", broker->stage);
	CHECK_LE(broker->stage, 32 * KIB);
	CHECK_EQ(broker->breaks, 0);
	for (size_t i = 0; i < BROOD; i++)
		close(puppets[i]->fd);
	WAIT_FOR(broker->breaks == BROOD);
}

TEST_ENGINES(descriptors_keep_out_of_the_programs_way)
{
	struct seen *peer = node_start(2, echo);
	int out = dup(STDOUT_FILENO), doorbell = eventfd(0, EFD_CLOEXEC);
	size_t before, own = 0;

	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	before = count_descriptors();
	me = &nodes[1];
	setup.listen = address_of(listen_on);
	setup.node = 1;
	setup.doorbell = doorbell;
	setup.events = (struct net_events){ .frame = saw_frame, .broke = saw_break };
	CHECK_EQ(net_open(&setup), 0);
	round_trip(&peer->self, "a");
	CHECK(fcntl(STDIN_FILENO, F_GETFD) < 0 && fcntl(STDOUT_FILENO, F_GETFD) < 0);
	for (int fd = OWN_FD_MIN; fd < OWN_FD_MIN + 64; fd++)
		own += fcntl(fd, F_GETFD) == FD_CLOEXEC;
	CHECK_EQ(count_descriptors(), before + own);
	net_detach();
	CHECK_EQ(count_descriptors(), before);
	dup2(out, STDOUT_FILENO);
}

TEST(a_port_in_use_is_refused_and_a_dead_nodes_is_free)
{
	struct seen *peer = node_start(2, NULL);

	setup.listen = peer->self.address;
	CHECK_EQ(net_open(&setup), EX_USAGE);
	node_kill(peer);
	CHECK_EQ(net_open(&setup), 0);
}

TEST(openssl_cnf_changes_nothing)
{
	struct seen *peer = node_start(2, echo);

	test_write("openssl.cnf", "openssl_conf = all\n"
				  "[all]\nssl_conf = ssl\nalg_section = algorithms\n"
				  "[algorithms]\ndefault_properties = fips=yes\n"
				  "[ssl]\nsystem_default = system\n"
				  "[system]\nMaxProtocol = TLSv1.2\nGroups = P-384\n"
				  "Ciphersuites = TLS_AES_256_GCM_SHA384\n");
	setenv("OPENSSL_CONF", "openssl.cnf", 1);
	node_open(1);
	round_trip(&peer->self, "a");
}

TEST(links_fall_mute_when_the_program_cleans_openssl_up)
{
	struct seen *peer = node_start(2, echo);

	node_open(1);
	round_trip(&peer->self, "a");
	send_text(&peer->self, "b");
	net_flush();
	OPENSSL_cleanup();
	send_text(&peer->self, "c");
	serve_for(100 * MSEC);
	net_drop(2);
	SERVE_UNTIL(peer->breaks);
	CHECK_STR(peer->story, "ab!");
	CHECK_STR(me->story, "a");
}

TEST(a_link_outlasts_its_first_key)
{
	struct puppet *puppet;

	node_open(1);
	puppet = puppet_dial((struct greeting){ .from = 2, .serial = 1 });
	puppet_expect(puppet, FRAME_WELCOME);
	puppet->tls.records = INT32_MAX;
	puppet_say(puppet, "a");
	puppet_say(puppet, "b");
	CHECK_EQ(puppet->tls.records, 1);
	SERVE_UNTIL(me->frames == 2);
	CHECK_STR(me->story, "ab");
}
