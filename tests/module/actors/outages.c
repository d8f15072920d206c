// SPDX-License-Identifier: MIT
/* Guest 2 renews its lease whenever guest 1 answers, while the host does things to it. */
#include <arpa/inet.h>

#include "actor.h"

#define LEASE (3 * SEC)
#define KEPT "written before the reset"

static void answer_to_the_end(void)
{
	int udp = udp_socket(PORT);

	while (!has_cue("over")) {
		struct sockaddr_in6 from;
		socklen_t size = sizeof(from);
		char byte;

		if (readable(udp, 100 * MSEC) &&
		    recvfrom(udp, &byte, 1, 0, (struct sockaddr *)&from, &size) == 1)
			sendto(udp, &byte, 1, 0, (struct sockaddr *)&from, size);
	}
}

static bool is_answered(int udp)
{
	struct sockaddr_in6 to = { .sin6_family = AF_INET6, .sin6_port = htons(PORT) };
	char byte = 0;

	inet_pton(AF_INET6, "::ffff:10.0.0.1", &to.sin6_addr);
	sendto(udp, &byte, 1, 0, (struct sockaddr *)&to, sizeof(to));
	return readable(udp, 100 * MSEC) && recv(udp, &byte, 1, 0) == 1;
}

/* The host gives the cue @outage just before it starts one that must end in a fence. */
static void work_until_fenced(int device, int udp, uint64_t node, const char *outage)
{
	struct spinner worker;
	uint64_t count;

	WAIT_WITHIN(300 * SEC, is_answered(udp));
	worker = spinner_start();
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, node, node, LEASE), 0);
	CHECK_EQ(watch(device, worker.pid, 0, FILCH_WATCH_WORKER), 0);
	give_cue(xformat("ready-for-%s", outage));
	while (!readable(device, 50 * MSEC))
		if (is_answered(udp))
			lease(device, FILCH_IOC_RENEW, node, node, LEASE);

	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.epoch.counter, node);
	count = spinner_count(worker);
	CHECK(has_cue(outage));
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).flags, FILCH_DEATH_FENCED);
	CHECK_EQ(reap(worker.pid), SIGKILL);
	CHECK_EQ(spinner_count(worker), count);
	give_cue(xformat("fenced-by-%s", outage));
}

static int open_nvdimm(void)
{
	CHECK_EXIT(prog_run("modprobe", "-a", "nfit", "nd_pmem"), 0);
	WAIT_FOR(test_exists("/dev/pmem0"));
	return open("/dev/pmem0", O_RDWR | O_SYNC);
}

TEST_LIMIT(outages, 600)
{
	char kept[sizeof(KEPT)] = "";

	if (rig_number("VM_GUEST") == 1) {
		answer_to_the_end();
	} else if (rig_number("VM_BOOT") == 1) {
		int device = device_open(), udp = udp_socket(0);

		work_until_fenced(device, udp, 1, "pause");
		work_until_fenced(device, udp, 2, "cut");
		WAIT_FOR(is_answered(udp));
		CHECK_EQ(write(open_nvdimm(), KEPT, sizeof(KEPT)), sizeof(KEPT));
		give_cue("ready-for-reset");
		sleep_for_ever();
	} else {
		give_cue("over");
		CHECK_EQ(read(open_nvdimm(), kept, sizeof(kept)), sizeof(kept));
		CHECK_STR(kept, KEPT);
	}
}
