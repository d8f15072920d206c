// SPDX-License-Identifier: MIT
/* The lease's agent, and the datagrams that it sends. */
#include "node/lease.h"

#include <sys/socket.h>

#include "net/pulse.h"
#include "rig.h"

#define LEASE (80 * MSEC)

enum {
	STEPPING,
	STALL,
	STALLED
};

static uint64_t lease_ns = LEASE;

static void renew(void)
{
	CHECK_EQ(lease_start(), 0);
	WAIT_FOR(nodes[1].open);
	lease_aim(2, &nodes[1].self, 1, lease_ns);
	for (;; turn()) {
		if (me->stage == STEPPING)
			lease_step(now_ns());
		else
			me->stage = STALLED;
	}
}

static void expect_pulses(unsigned int count)
{
	unsigned int before = me->pulses;

	SERVE_UNTIL(me->pulses >= before + count);
}

static bool is_quiet_for(uint64_t ns)
{
	unsigned int before = me->pulses;

	serve_for(ns);
	return me->pulses == before;
}

static struct seen *start_renewing(void)
{
	struct seen *peer = node_start(2, renew);

	node_open(1);
	expect_pulses(3);
	CHECK_EQ(me->pulsed, 2);
	return peer;
}

static pid_t agent_of(const struct seen *node)
{
	struct pids children = pids_where(PID_PARENT, node->pid);

	CHECK_EQ(children.count, 1);
	return children.pid[0];
}

static char *status_of(pid_t pid)
{
	return test_read(xformat("/proc/%d/status", pid), NULL);
}

static size_t kib_of(pid_t pid, const char *field)
{
	return strtoul(strstr(status_of(pid), field) + strlen(field), NULL, 10);
}

TEST_ENGINES(pulses_come_without_a_link)
{
	struct seen *peer = start_renewing();

	CHECK_HAS(status_of(agent_of(peer)), "filch-lease");
	CHECK_EQ(me->judged + me->breaks + me->frames, 0);
}

TEST(a_stopped_driver_is_silent)
{
	struct seen *peer;

	/* Trust in a slow driver would outlast the test. */
	lease_ns = 4 * SEC;
	peer = start_renewing();
	kill(peer->pid, SIGSTOP);
	SERVE_UNTIL(is_quiet_for(lease_ns / 3));
	kill(peer->pid, SIGCONT);
	expect_pulses(1);
}

TEST(a_slow_driver_is_trusted_for_a_while)
{
	struct seen *peer;
	uint64_t start;

	lease_ns = 250 * MSEC;
	peer = start_renewing();
	peer->stage = STALL;
	SERVE_UNTIL(peer->stage == STALLED);
	start = now_ns();
	serve_for(3 * lease_ns);
	expect_pulses(4);
	SERVE_UNTIL(is_quiet_for(4 * lease_ns));
	CHECK_GE(now_ns() - start, 12 * lease_ns);
	peer->stage = STEPPING;
	expect_pulses(3);
}

TEST(a_dead_agent_is_replaced)
{
	struct seen *peer = start_renewing();
	pid_t first = agent_of(peer);

	kill(first, SIGKILL);
	SERVE_UNTIL(!pid_alive(first));
	turn();
	expect_pulses(10);
	CHECK_NE(agent_of(peer), first);
}

TEST(the_agent_ignores_signals)
{
	struct seen *peer = start_renewing();
	pid_t agent = agent_of(peer);
	const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGXCPU, SIGTSTP, SIGRTMIN };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		kill(agent, signals[i]);
	expect_pulses(10);
	CHECK_EQ(agent_of(peer), agent);
}

TEST(even_a_stopped_agent_ends_with_the_driver)
{
	struct seen *peer = start_renewing();
	pid_t agent = agent_of(peer);

	kill(agent, SIGSTOP);
	WAIT_FOR(strstr(status_of(agent), "(stopped)"));
	node_kill(peer);
	WAIT_FOR(!pid_alive(agent));
}

TEST(the_aim_changes_and_the_agent_stops)
{
	struct seen *a = node_start(2, NULL), *b = node_start(3, NULL);
	const struct endpoint both[] = { a->self, b->self };
	pid_t agent;

	node_open(1);
	CHECK_EQ(lease_start(), 0);
	/* So long that only the change can bring a pulse about. */
	lease_aim(1, both, 1, 3600 * SEC);
	WAIT_FOR(a->pulses);
	CHECK_EQ(b->pulses, 0);
	lease_aim(7, both, 2, 3600 * SEC);
	WAIT_FOR(a->pulsed == 7 && b->pulsed == 7);
	agent = lease_agent();
	lease_stop();
	CHECK(!pid_alive(agent));
	lease_step(now_ns());
	CHECK_EQ(lease_agent(), 0);
}

TEST(the_agent_lets_the_drivers_heap_go)
{
	const size_t size = 256 * MIB;
	char *heap = memset(xalloc(size), 1, size);

	node_open(1);
	CHECK_EQ(lease_start(), 0);
	WAIT_FOR(kib_of(lease_agent(), "RssAnon:") < 16 * KIB);
	if (!geteuid())
		WAIT_FOR(kib_of(lease_agent(), "VmLck:"));
	lease_aim(2, &me->self, 1, SEC);
	expect_pulses(2);
	CHECK_EQ(heap[size / 2], 1);
	free(heap);
}

static void send_datagram(const void *data, size_t size)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	union socket_address raw;
	socklen_t length = address_to_socket(&me->self.address, &raw);

	CHECK_EQ(sendto(fd, data, size, 0, &raw.any, length), size);
	close(fd);
}

static struct datagram signed_by(struct net_key key, struct datagram datagram)
{
	datagram.kind = datagram.kind ?: DATAGRAM_PULSE;
	pulse_sign(&datagram, &key);
	return datagram;
}

TEST_ENGINES(replays_and_forgeries_are_ignored)
{
	struct datagram good, bad[5], last;

	node_open(1);
	good = signed_by(pulse_key(), (struct datagram){ .from = 2, .to = 1, .serial = 5 });
	last = signed_by(pulse_key(), (struct datagram){ .from = 3, .serial = 1 });
	bad[0] = good;
	bad[1] = signed_by(pulse_key(), (struct datagram){ .from = 2, .to = 1, .serial = 4 });
	bad[2] = signed_by(pulse_key(), (struct datagram){ .from = 2, .to = 4, .serial = 6 });
	bad[3] = signed_by((struct net_key){ { 1 } }, (struct datagram){ .from = 2, .serial = 7 });
	bad[4] = signed_by(pulse_key(), (struct datagram){ .kind = 9, .from = 2, .serial = 8 });
	send_datagram(&good, sizeof(good));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		send_datagram(&bad[i], sizeof(good));
	for (size_t i = 0; i < sizeof(last); i++) {
		struct datagram changed = last;

		((char *)&changed)[i] ^= 2;
		send_datagram(&changed, sizeof(changed));
	}
	send_datagram(&last, sizeof(last) - 1);
	send_datagram((struct datagram[2]){ last }, 2 * sizeof(last));
	send_datagram("", 0);
	serve_for(50 * MSEC);
	SERVE_UNTIL(me->pulses);
	CHECK_EQ(me->pulses, 1);
	send_datagram(&last, sizeof(last));
	SERVE_UNTIL(me->pulsed == 3);
	CHECK_EQ(me->pulses, 2);
}

TEST_ENGINES(a_last_gasp_counts_once_and_cannot_be_made_from_a_pulse)
{
	struct datagram words = { .kind = DATAGRAM_GASP, .from = 2, .serial = UINT64_MAX };
	struct datagram gasp, forged, relabelled, last;

	node_open(1);
	gasp = signed_by(pulse_key(), words);
	forged = signed_by((struct net_key){ { 1 } }, words);
	last = relabelled = signed_by(pulse_key(), (struct datagram){ .from = 3, .serial = 1 });
	relabelled.kind = DATAGRAM_GASP;
	send_datagram(&forged, sizeof(forged));
	send_datagram(&relabelled, sizeof(relabelled));
	serve_for(50 * MSEC);
	CHECK_EQ(me->gasps, 0);
	send_datagram(&gasp, sizeof(gasp));
	send_datagram(&gasp, sizeof(gasp));
	send_datagram(&last, sizeof(last));
	SERVE_UNTIL(me->pulses);
	CHECK_EQ(me->gasps, 1);
}

TEST_ENGINES(a_step_that_was_held_up_hears_what_came_meanwhile)
{
	struct datagram pulse;

	node_open(1);
	pulse = signed_by(pulse_key(), (struct datagram){ .from = 2, .serial = 1 });
	turn();
	net_flush();
	net_wait(0);
	send_datagram(&pulse, sizeof(pulse));
	usleep(100000);
	net_step();
	CHECK_EQ(me->pulses, 1);
}

/* RFC 4231, test case 2. HMAC pads a short key with zeros. */
TEST(the_signature_is_hmac_sha_256)
{
	const char *text = "what do ya want for nothing?";
	struct net_key got = key_sign((const uint8_t[SECRET_SIZE]){ "Jefe" }, text, strlen(text));

	CHECK(!memcmp(&got, "\x5b\xdc\xc1\x46\xbf\x60\x75\x4e\x6a\x04\x24\x26\x08\x95\x75\xc7",
		      16));
}
