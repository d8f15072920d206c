// SPDX-License-Identifier: MIT
/*
 * Two clusters span the two guests, under the default lease, and guest 2 panics when guest 1 says
 * so. Guest 1 prints the time from its word until each of its nodes has given guest 2 up. One of
 * them listens on a port too low for a gasp, and so times the lease. Each round is one boot.
 */
#include "panic.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "module/actors/actor.h"
#include "module/parts/search.h"

/* Longer than the lease, or a reset from the next boot would end the wait. */
#define DOWN_SECONDS "7"

struct pair {
	struct search gasp, lease;
};

static struct pair start_nodes(int guest, int round)
{
	struct pair pair;

	pair.gasp = search_in_pair(guest, 1, PORT + 1 + round, NULL);
	pair.lease = search_in_pair(guest, 1, FILCH_GASP_MIN_PORT - 1 - round, NULL);
	search_await_work(pair.gasp);
	search_await_work(pair.lease);
	return pair;
}

static void be_victim(int round)
{
	int udp = udp_socket(PORT);
	char word;

	put("/proc/sys/kernel/panic", DOWN_SECONDS);
	give_cue(xformat("up-%d", round));
	start_nodes(2, round);
	give_cue(xformat("ready-%d", round));
	CHECK_EQ(recv(udp, &word, 1, 0), 1);
	put("/proc/sysrq-trigger", "c");
}

static void time_loss(const char *name, int round, struct search search, uint64_t start)
{
	WAIT_LONG(search_said(search, SAID_LOST));
	printf("%s-%d %" PRIu64 "\n", name, round, now_ns() - start);
	fflush(stdout);
}

static void time_panic(int round)
{
	struct sockaddr_in6 victim = { .sin6_family = AF_INET6, .sin6_port = htons(PORT) };
	int udp = udp_socket(0);
	struct pair pair;
	uint64_t start;

	inet_pton(AF_INET6, "::ffff:10.0.0.2", &victim.sin6_addr);
	await_cue(xformat("up-%d", round));
	pair = start_nodes(1, round);
	await_cue(xformat("ready-%d", round));
	/* Until every worker crawls, and the host's cores are free for the kernels. */
	sleep(2);
	CHECK(!search_said(pair.gasp, SAID_LOST) && !search_said(pair.lease, SAID_LOST));
	start = now_ns();
	CHECK_EQ(sendto(udp, "", 1, 0, (struct sockaddr *)&victim, sizeof(victim)), 1);
	time_loss("gasp", round, pair.gasp, start);
	time_loss("lease", round, pair.lease, start);
	kill_everything(pair.gasp.node);
	kill_everything(pair.lease.node);
}

int main(void)
{
	int boot = (int)rig_number("VM_BOOT");

	scratch_enter("/tmp");
	if (rig_number("VM_GUEST") == 2 && boot <= PANIC_ROUNDS)
		be_victim(boot - 1);
	for (int round = 0; rig_number("VM_GUEST") == 1 && round < PANIC_ROUNDS; round++)
		time_panic(round);
}
