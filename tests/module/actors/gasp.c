// SPDX-License-Identifier: MIT
/* Guest 2 goes down in one way after another, and guest 1 prints all that it hears. */
#include <netdb.h>
#include <sys/reboot.h>

#include "actor.h"

static void listen_to_the_end(void)
{
	int udp = udp_socket(PORT);
	FILE *heard = fopen("/shared/heard", "w");

	give_cue("listening");
	while (!has_cue("over") || readable(udp, 0)) {
		char text[FILCH_GASP_MAX_SIZE], host[NI_MAXHOST], port[NI_MAXSERV];
		struct sockaddr_in6 from;
		socklen_t size = sizeof(from);
		int length;

		if (!readable(udp, 100 * MSEC))
			continue;
		length = (int)recvfrom(udp, text, sizeof(text), 0, (struct sockaddr *)&from, &size);
		CHECK_EQ(getnameinfo((struct sockaddr *)&from, size, host, sizeof(host), port,
				     sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV),
			 0);
		fprintf(heard, "%.*s from %s port %s\n", length, text, host, port);
	}
	CHECK(fclose(heard) == 0);
}

static bool knows_the_neighbour(void)
{
	const char *table = prog_run("ip", "neighbour")->out;

	return strstr(table, "10.0.0.1 dev eth0 lladdr") &&
	       strstr(table, "fd00::1 dev eth0 lladdr");
}

/* An ordinary user sets it. No traffic has gone to guest 1, so the module must ask for its MAC. */
static void prepare_gasp(const char *text)
{
	struct filch_peer peers[] = { peer_at("10.0.0.1", PORT), peer_at("fd00::1", PORT) };
	int device = device_open(), closed = device_open(), withdrawn = device_open();

	await_cue("listening");
	IN_CHILD {
		int udp;

		become(1001);
		udp = udp_socket(PORT + 1);
		CHECK_EQ(gasp(closed, udp, "closed", peers, 2), 2);
		CHECK_EQ(gasp(withdrawn, udp, "withdrawn", peers, 2), 2);
		CHECK_EQ(gasp(withdrawn, udp, "", NULL, 0), 0);
		CHECK_EQ(gasp(device, udp, "replaced", peers, 2), 2);
		CHECK_EQ(gasp(device, udp, text, peers, 2), 2);
		CHECK_EQ(gasp(device, udp, "refused", NULL, 2), -EFAULT);
	}
	close(closed);
	WAIT_FOR(knows_the_neighbour());
}

TEST_LIMIT(gasps, 600)
{
	if (rig_number("VM_GUEST") == 1) {
		listen_to_the_end();
		return;
	}
	switch (rig_number("VM_BOOT")) {
	case 1:
		prepare_gasp("panic");
		/* searches.c has ordinary panics. */
		prog_run("insmod", "/rig/jam.ko");
		break;
	case 2:
		prepare_gasp("reboot");
		reboot(RB_AUTOBOOT);
		break;
	case 3:
		prepare_gasp("disabled");
		set_parameter("last_gasp", "0");
		reboot(RB_AUTOBOOT);
		break;
	default:
		give_cue("over");
		return;
	}
	FAIL("the guest is still up");
}
