// SPDX-License-Identifier: MIT
/* Requests that are wrong are refused, and change nothing. */
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "module/parts/device.h"

static const unsigned long commands[] = { FILCH_IOC_INFO,  FILCH_IOC_WATCH, FILCH_IOC_JOIN,
					  FILCH_IOC_RENEW, FILCH_IOC_FENCE, FILCH_IOC_LEAVE,
					  FILCH_IOC_GASP };

union request {
	struct filch_info info;
	struct filch_watch watch;
	struct filch_lease lease;
	struct filch_gasp gasp;
};

static union request good_request(unsigned long command)
{
	union request request = { .lease = { .abi = FILCH_ABI } };

	if (command == FILCH_IOC_WATCH)
		request.watch.pidfd = pidfd_of(getpid());
	if (command == FILCH_IOC_JOIN || command == FILCH_IOC_RENEW)
		request.lease.deadline_ns = now_ns() + LONG_LEASE;
	return request;
}

static void check_refusals(int device, unsigned long command, char *edge)
{
	union request request = good_request(command);
	size_t size = _IOC_SIZE(command);

	CHECK_EQ(ask(device, command, NULL), -EFAULT);
	CHECK_EQ(ask(device, command, (void *)-4096L), -EFAULT);
	CHECK_EQ(ask(device, command, memcpy(edge - size + 1, &request, size - 1)), -EFAULT);
	CHECK_EQ(ask(device, command + (8 << _IOC_SIZESHIFT), &request), -ENOTTY);
	CHECK_EQ(ask(device, command - (8 << _IOC_SIZESHIFT), &request), -ENOTTY);
	CHECK_EQ(ask(device, command ^ (unsigned long)_IOC_READ << _IOC_DIRSHIFT, &request),
		 -ENOTTY);
	for (int bit = command == FILCH_IOC_WATCH; bit < 32; bit++) {
		request.info.flags = 1U << bit;
		CHECK_EQ(ask(device, command, &request), -EINVAL);
	}
	request.info.flags = 0;
	for (request.info.abi = 0; request.info.abi < 3; request.info.abi += 2)
		CHECK_EQ(ask(device, command, &request), -EPROTO);
}

TEST(bad_pointers_sizes_flags_and_versions)
{
	char *edge = (char *)shared_memory(8 * KIB) + 4 * KIB;

	CHECK(mprotect(edge, 4 * KIB, PROT_NONE) == 0);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		union request request = good_request(commands[i]);
		int device = device_open();

		if (commands[i] != FILCH_IOC_JOIN)
			CHECK_EQ(lease(device, FILCH_IOC_JOIN, 0, 1, LONG_LEASE), 0);
		check_refusals(device, commands[i], edge);
		CHECK(!readable(device, 0));
		CHECK_EQ(ask(device, commands[i], &request), 0);
	}
	CHECK_EQ(ask(device_open(), _IO(FILCH_IOC_TYPE, 99), NULL), -ENOTTY);
}

TEST(info)
{
	static const struct filch_info read_only = { .abi = FILCH_ABI };
	struct filch_info info = read_only;

	CHECK_EQ(ask(device_open(), FILCH_IOC_INFO, &info), 0);
	CHECK_EQ(info.flags, FILCH_INFO_GASP);
	CHECK_EQ(info.max_files, 128);
	CHECK_EQ(ask(device_open(), FILCH_IOC_INFO, (void *)&read_only), -EFAULT);
}

TEST(only_a_pidfd_can_be_watched)
{
	union request request = good_request(FILCH_IOC_WATCH);
	int device = device_open();
	const int others[] = { -1,
			       999,
			       device,
			       eventfd(0, 0),
			       memfd_create("[pidfd]", 0),
			       open("/proc/self", O_RDONLY) };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		CHECK_EQ(watch_pidfd(device, others[i], 0, 0), -EBADF);
	request.watch.reserved = 1;
	CHECK_EQ(ask(device, FILCH_IOC_WATCH, &request), -EINVAL);
}

TEST(bad_leases)
{
	struct filch_lease endless = { .abi = FILCH_ABI, .node = 1, .deadline_ns = UINT64_MAX };
	int device = device_open();

	CHECK_EQ(lease(device, FILCH_IOC_RENEW, 0, 1, SEC), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_FENCE, 0, 1, 0), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_LEAVE, 0, 1, 0), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, 0), -ERANGE);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, FILCH_LEASE_MAX_NS + 60 * SEC), -ERANGE);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, FILCH_LEASE_MAX_NS), 0);
	CHECK_EQ(ask(device, FILCH_IOC_RENEW, &endless), -ERANGE);
	CHECK_EQ(lease(device, FILCH_IOC_FENCE, 1, 1, SEC), -EINVAL);
	CHECK_EQ(lease(device, FILCH_IOC_LEAVE, 1, 1, SEC), -EINVAL);
	CHECK(!readable(device, 0));
}

TEST(bad_gasps)
{
	struct filch_peer peer = peer_at("10.0.0.2", 7000), low = peer_at("10.0.0.2", 1023);
	struct filch_gasp unreadable = {
		FILCH_ABI, 0, (uintptr_t)&peer, 1, 1, 1, udp_socket(0), 0
	};
	int device = device_open(), udp = udp_socket(0);

	CHECK_EQ(gasp(device, udp, xformat("%*s", FILCH_GASP_MAX_SIZE, ""), &peer, 1), 1);
	CHECK_EQ(gasp(device, udp, xformat("%*s", FILCH_GASP_MAX_SIZE + 1, ""), &peer, 1),
		 -EMSGSIZE);
	CHECK_EQ(gasp(device, udp, "", &peer, 1), -EMSGSIZE);
	CHECK_EQ(gasp(device, udp, "x", &peer, FILCH_GASP_MAX_PEERS + 1), -E2BIG);
	CHECK_EQ(gasp(device, udp, "x", NULL, 1), -EFAULT);
	CHECK_EQ(gasp(device, udp, "x", &low, 1), -EACCES);
	CHECK_EQ(gasp(device, udp, "x", &(struct filch_peer){ AF_UNIX, 7000, {} }, 1),
		 -EAFNOSUPPORT);
	CHECK_EQ(ask(device, FILCH_IOC_GASP, &unreadable), -EFAULT);
	unreadable.reserved = 1;
	CHECK_EQ(ask(device, FILCH_IOC_GASP, &unreadable), -EINVAL);

	CHECK_EQ(gasp(device, -1, "x", &peer, 1), -EBADF);
	CHECK_EQ(gasp(device, device, "x", &peer, 1), -ENOTSOCK);
	CHECK_EQ(gasp(device, socket(AF_INET, SOCK_STREAM, 0), "x", &peer, 1), -EPROTOTYPE);
	CHECK_EQ(gasp(device, socket(AF_UNIX, SOCK_DGRAM, 0), "x", &peer, 1), -EPROTOTYPE);
	CHECK_EQ(gasp(device, socket(AF_INET, SOCK_DGRAM, 0), "x", &peer, 1), -EINVAL);
	CHECK(unshare(CLONE_NEWNET) == 0);
	CHECK_EQ(gasp(device, udp_socket(0), "x", &peer, 1), -ENETUNREACH);
}

/* The guest's wire ends at the other guest, and it has no route beyond. */
TEST(a_gasp_goes_only_to_single_other_machines)
{
	static const char *const unfit[] = { "127.0.0.1", "10.0.0.1",  "10.0.0.255",
					     "0.0.0.0",	  "224.0.0.1", "10.9.9.9",
					     "::1",	  "::",	       "fd00::1",
					     "ff02::1",	  "fe80::2",   "255.255.255.255" };
	struct filch_peer fit[] = { peer_at("10.0.0.2", 7000), peer_at("fd00::2", 7000) };
	int device = device_open(), udp = udp_socket(0);

	CHECK_EQ(gasp(device, udp, "x", fit, 2), 2);
	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++) {
		fit[0] = peer_at(unfit[i], 7000);
		if (gasp(device, udp, "x", fit, 2) != 1)
			FAIL("%s was taken", unfit[i]);
	}
}

static void ip(const char *words)
{
	CHECK_EXIT(prog_run("sh", "-c", xformat("ip %s", words)), 0);
}

TEST(a_gasp_does_not_hold_its_device)
{
	struct filch_peer peer = peer_at("10.1.0.2", 7000);
	int device = device_open(), udp = udp_socket(0);

	ip("link add spare up type dummy");
	ip("address add 10.1.0.1/24 dev spare");
	ip("link set spare arp on");
	CHECK_EQ(gasp(device, udp, "x", &peer, 1), 1);
	ip("link delete spare");
	CHECK_EQ(gasp(device, udp, "x", &peer, 1), 0);
}

TEST(a_gasp_does_not_go_around_ipsec)
{
	struct filch_peer peer = peer_at("10.0.0.3", 7000);
	int device = device_open(), udp = udp_socket(0);

	CHECK_EQ(gasp(device, udp, "x", &peer, 1), 1);
	ip("xfrm state add src 10.0.0.1 dst 10.0.0.3 proto esp spi 256 enc cipher_null ''");
	ip("xfrm policy add dst 10.0.0.3 dir out tmpl proto esp");
	CHECK_EQ(gasp(device, udp, "x", &peer, 1), 0);
	ip("xfrm policy flush");
	ip("xfrm state flush");
}
