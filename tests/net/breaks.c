// SPDX-License-Identifier: MIT
/* Links that end, or never begin. */
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "puppet.h"

TEST_ENGINES(another_secret_is_refused)
{
	struct seen *peer = node_start(2, NULL);

	setup.secret[SECRET_SIZE - 1] ^= 1;
	node_open(1);
	expect_break(&peer->self, LINK_REFUSED, "another secret");
	CHECK_EQ(peer->judged + peer->frames + peer->breaks, 0);
}

TEST_ENGINES(other_terms_are_refused_with_the_cause)
{
	struct seen *peer = node_start(2, NULL);

	setup.terms = "yours";
	node_open(1);
	expect_break(&peer->self, LINK_REFUSED, "yours are not terms");
	send_text(&(struct endpoint){ .address = peer->self.address }, "lost");
	SERVE_UNTIL(me->breaks == 2);
	CHECK_EQ(me->how, LINK_REFUSED);
	CHECK_EQ(peer->frames + peer->breaks, 0);
}

TEST(the_longest_terms_pass)
{
	struct seen *peer;

	setup.terms = xalloc(TERMS_MAX + 1);
	setup.terms_size = TERMS_MAX + 1;
	CHECK_EQ(net_open(&setup), EX_SOFTWARE);
	setup.terms_size = TERMS_MAX;
	peer = node_start(2, echo);
	node_open(1);
	round_trip(&peer->self, "a");
}

TEST(another_version_is_refused)
{
	node_open(1);
	CHECK_HAS(puppet_expect(puppet_dial((struct greeting){ .version = 99 }), FRAME_REFUSAL),
		  "version 99");
	CHECK_EQ(me->judged, 0);
}

TEST_ENGINES(the_wrong_node_or_none_is_closed)
{
	struct seen *peer = node_start(2, NULL);

	node_open(1);
	expect_break(&(struct endpoint){ 3, peer->self.address }, LINK_CLOSED, "another node");
	expect_break(&me->self, LINK_CLOSED, "own address");
	expect_break(&(struct endpoint){ 0, me->self.address }, LINK_CLOSED, "own address");
	expect_break(&(struct endpoint){ 0, address_of("127.0.0.1:0") }, LINK_CLOSED, "refused");
	CHECK_EQ(peer->frames + peer->breaks + me->frames, 0);
	CHECK_EQ(me->breaks, 4);
}

TEST_ENGINES(a_web_server_is_not_filch)
{
	const char reply[] = "HTTP/1.1 400 Bad Request\r\n\r\n";
	struct endpoint server;
	int listener = listen_as(&server, 0);

	node_open(1);
	send_text(&server, "lost");
	CHECK_EQ(send(take_call(listener), reply, sizeof(reply), 0), sizeof(reply));
	SERVE_UNTIL(me->breaks);
	CHECK_HAS(me->why, "not a filch node");
	CHECK_EQ(me->how, LINK_CLOSED);
}

TEST(a_mute_server_is_given_up)
{
	struct endpoint server;

	listen_as(&server, 2);
	node_open(1);
	net_set_patience(SEC);
	send_text(&server, "lost");
	/* Nothing but the deadline ends these waits. */
	while (!me->breaks)
		turn_within(3600 * SEC);
	CHECK_HAS(me->why, "did not answer as a filch node in 5 s");
	CHECK_EQ(me->how, LINK_SILENT);
}

TEST_ENGINES(a_server_that_hangs_up_is_dialled_again)
{
	struct endpoint server;
	int listener = listen_as(&server, 2), calls = 0;

	node_open(1);
	send_text(&server, "lost");
	SERVE_UNTIL((calls += !close(accept(listener, NULL, NULL)), me->breaks));
	CHECK_EQ(calls, 8);
	CHECK_HAS(me->why, "hangs up");
	CHECK_EQ(me->how, LINK_SILENT);
}

static void last_words(const struct endpoint *from, const void *frame, size_t size)
{
	(void)frame, (void)size;
	send_text(from, "x");
	send_text(from, "y");
	net_flush();
	raise(SIGKILL);
}

TEST_ENGINES(what_had_arrived_comes_before_the_break)
{
	struct seen *peer;

	on_frame = last_words;
	peer = node_start(2, NULL);
	on_frame = NULL;
	node_open(1);
	send_text(&peer->self, "a");
	SERVE_UNTIL(!net_backlog(2));
	CHECK_EQ(waitpid(peer->pid, NULL, 0), peer->pid);
	/* Sends that fail, and must raise no SIGPIPE. */
	while (!me->breaks) {
		send_text(&peer->self, "lost");
		turn();
	}
	CHECK_STR(me->story, "xy!");
	CHECK_EQ(me->how, LINK_CLOSED);
}

static void say_goodbye(const struct endpoint *from, const void *frame, size_t size)
{
	(void)frame, (void)size;
	send_text(from, "bye");
	net_drop(from->node);
}

TEST_ENGINES(a_drop_sends_what_is_queued_and_hears_no_more)
{
	struct seen *peer;

	on_frame = say_goodbye;
	peer = node_start(2, NULL);
	on_frame = NULL;
	node_open(1);
	send_text(&peer->self, "a");
	send_text(&peer->self, "b");
	SERVE_UNTIL(me->breaks);
	CHECK_STR(me->story, "bye!");
	CHECK_EQ(me->how, LINK_CLOSED);
	CHECK_STR(peer->story, "a");
}

TEST_ENGINES(the_peer_sees_a_drop_between_old_and_new)
{
	struct seen *peer = node_start(2, NULL);

	node_open(1);
	for (unsigned int i = 1; i <= 20; i++) {
		send_text(&peer->self, "a");
		SERVE_UNTIL(peer->frames == 2 * i - 1 && !net_backlog(2));
		send_text(&peer->self, "b");
		net_drop(2);
	}
	SERVE_UNTIL(peer->breaks == 20);
	CHECK_EQ(test_count(peer->story, "ab!"), 20);
	CHECK_EQ(me->breaks, 0);
}

static void rename_and_redial(const struct endpoint *from, const void *frame, size_t size)
{
	(void)frame, (void)size;
	on_frame = NULL;
	net_rename(7);
	send_text(from, "b");
}

TEST_ENGINES(a_callback_renames_the_node)
{
	struct seen *peer = node_start(2, echo);

	node_open(1);
	on_frame = rename_and_redial;
	send_text(&peer->self, "a");
	SERVE_UNTIL(me->frames == 2 && peer->breaks);
	CHECK_STR(me->story, "ab");
	CHECK_EQ(peer->broken.node, 1);
	CHECK_EQ(peer->from.node, 7);
}

static void try_again(const struct endpoint *peer)
{
	if (me->breaks < 5)
		send_text(peer, "lost");
}

TEST(a_break_may_be_answered_by_a_dial)
{
	node_open(1);
	on_broke = try_again;
	send_text(&(struct endpoint){ 2, address_of("127.0.0.1:0") }, "lost");
	SERVE_UNTIL(me->breaks == 6);
	CHECK_EQ(net_backlog(0), 0);
}

static struct puppet *link_puppet(uint64_t node)
{
	struct puppet *puppet = puppet_dial((struct greeting){ .from = node, .serial = 1 });

	puppet_expect(puppet, FRAME_WELCOME);
	puppet_say(puppet, "a");
	return puppet;
}

TEST(a_bad_frame_breaks_only_its_link)
{
	const struct frame_header bad[] = { { FRAME_MAX + 1, 0 }, { UINT32_MAX, 0 }, { 0, 77 } };
	struct seen *good = node_start(2, echo);

	node_open(1);
	round_trip(&good->self, "g");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct puppet *puppet = link_puppet(3 + i);

		puppet_write(puppet, &bad[i], sizeof(bad[i]));
		puppet_expect_end(puppet);
		CHECK_EQ(me->broken.node, 3 + i);
		CHECK_HAS(me->why, bad[i].size ? "limit of 256 KiB" : "unexpected kind");
	}
	round_trip(&good->self, "g");
	CHECK_STR(me->story, "ga!a!a!g");
}

TEST(a_damaged_record_breaks_the_link)
{
	struct puppet *puppet;

	node_open(1);
	puppet = link_puppet(2);
	CHECK(tls_write(&puppet->tls, &(struct frame_header){ 0 }, sizeof(struct frame_header)));
	puppet->tls.out.data[8] ^= 1;
	puppet_push(puppet);
	SERVE_UNTIL(me->breaks);
	CHECK_HAS(me->why, "damaged");
	CHECK_EQ(me->frames, 1);
}

static void set_loopback(bool up)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = up ? IFF_UP : 0 };

	CHECK(!ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &request));
}

TEST_ENGINES(a_dead_network_is_silence)
{
	struct seen *idle, *busy;

	if (unshare(CLONE_NEWNET) && unshare(CLONE_NEWUSER | CLONE_NEWNET))
		SKIP("no network namespaces");
	set_loopback(true);
	idle = node_start(2, echo);
	busy = node_start(3, echo);
	node_open(1);
	round_trip(&idle->self, "a");
	round_trip(&busy->self, "b");
	net_set_patience(300 * MSEC);
	set_loopback(false);
	send_text(&busy->self, "lost");
	for (unsigned int i = 1; i <= 2; i++) {
		SERVE_UNTIL(me->breaks >= i);
		CHECK_EQ(me->how, LINK_SILENT);
	}
	expect_break(&idle->self, LINK_SILENT, "timed out");
}
