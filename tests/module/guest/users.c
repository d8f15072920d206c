// SPDX-License-Identifier: MIT
/* What an ordinary user can reach and hold. */
#include <sched.h>
#include <sys/prctl.h>

#include "module/parts/device.h"

#define ALICE 1001
#define BOB 1002

static void become_alice(void)
{
	become(ALICE);
}

static void become_bob(void)
{
	become(BOB);
}

TEST(a_user_reaches_only_her_own_processes)
{
	pid_t roots = sleeper(), bobs = child_start(become_bob, NULL).pid;
	pid_t hers = child_start(become_alice, NULL).pid;
	int opened_by_root = device_open();

	CHECK_EQ(watch(opened_by_root, bobs, 0, 0), 0);
	IN_CHILD {
		int device;

		become(ALICE);
		device = device_open();
		for (uint32_t flags = 0; flags <= FILCH_WATCH_WORKER; flags++) {
			CHECK_EQ(watch(device, roots, 0, flags), -EPERM);
			CHECK_EQ(watch(device, bobs, 0, flags), -EPERM);
			CHECK_EQ(watch(opened_by_root, roots, 0, flags), -EPERM);
		}
		CHECK_EQ(watch(device, hers, 0, FILCH_WATCH_WORKER), 0);
		CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, 1), 0);
		CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.killed, 1);
	}
	CHECK_EQ(reap(hers), SIGKILL);
	CHECK(pid_alive(roots) && pid_alive(bobs));
}

TEST(not_even_root_reaches_init_or_the_kernel)
{
	CHECK_EQ(watch(device_open(), 1, 0, 0), -EPERM);
	CHECK_EQ(watch(device_open(), 2, 0, 0), -EPERM);
}

/* As a set-user-id program that Alice started. */
static void half_become_alice(void)
{
	CHECK(setresuid(ALICE, 0, 0) == 0);
}

static void become_bob_and_stop(void)
{
	become(BOB);
	raise(SIGSTOP);
}

TEST(a_worker_that_became_another_user_is_spared)
{
	struct child worker = child_start(half_become_alice, become_bob_and_stop);
	int device = device_open();
	struct filch_event event;

	IN_CHILD {
		become(ALICE);
		CHECK_EQ(watch(device, worker.pid, 0, FILCH_WATCH_WORKER), 0);
	}
	child_go(worker);
	CHECK_EQ(waitpid(worker.pid, NULL, WUNTRACED), worker.pid);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, 1), 0);
	event = next_event(device, FILCH_EVENT_FENCE);
	CHECK_EQ(event.fence.killed, 0);
	CHECK_EQ(event.fence.spared, 1);
	kill(worker.pid, SIGCONT);
	CHECK_EQ(reap(worker.pid), 0);
}

static void become_alice_openly(void)
{
	become(ALICE);
	CHECK(prctl(PR_SET_DUMPABLE, 1) == 0);
}

static uint64_t address_seen_by_alice(void (*prepare)(void))
{
	struct child child = child_start(prepare, fault);
	int device = device_open();

	IN_CHILD {
		become(ALICE);
		CHECK_EQ(watch(device, child.pid, 0, 0), 0);
	}
	child_go(child);
	return next_event(device, FILCH_EVENT_DEATH).death.address;
}

TEST(a_privileged_process_keeps_its_addresses)
{
	CHECK_EQ(address_seen_by_alice(become_alice_openly), BAD_ADDRESS);
	CHECK_EQ(address_seen_by_alice(half_become_alice), 0);
}

TEST(a_pid_namespace_reaches_only_inwards)
{
	int outer = pidfd_of(sleeper()), device = device_open();
	struct child init;

	IN_CHILD {
		CHECK(unshare(CLONE_NEWPID) == 0);
		IN_CHILD {
			CHECK_EQ(watch_pidfd(device, outer, 0, 0), -EPERM);
			CHECK_EQ(watch(device, 1, 0, FILCH_WATCH_WORKER), -EPERM);
			CHECK_EQ(watch(device, sleeper(), 0, 0), 0);
		}
	}
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.pid, 2);

	/* A namespace's init drops the signals that would kill another process. */
	CHECK(unshare(CLONE_NEWPID) == 0);
	init = child_start(NULL, NULL);
	CHECK_EQ(watch(device, init.pid, 0, FILCH_WATCH_WORKER), 0);
	kill(init.pid, SIGSEGV);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, 50 * MSEC), 0);
	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.killed, 1);
	CHECK_EQ(reap(init.pid), SIGKILL);
}

static struct filch_info limits(int device)
{
	struct filch_info info = { .abi = FILCH_ABI };

	CHECK_EQ(ask(device, FILCH_IOC_INFO, &info), 0);
	return info;
}

TEST(files_are_bounded_for_each_user)
{
	int device;

	CHECK(setresuid(ALICE, ALICE, 0) == 0);
	device = device_open();
	for (uint32_t count = limits(device).max_files; count > 1; count--)
		device_open();
	CHECK(open(FILCH_DEVICE, O_RDWR) < 0 && errno == EDQUOT);
	close(device);
	device_open();
	CHECK(seteuid(0) == 0);
	become(BOB);
	device_open();
}

TEST(events_are_bounded_across_a_users_files)
{
	int device, other;

	become(ALICE);
	device = device_open();
	other = device_open();
	for (uint32_t node = limits(device).max_events; node; node--) {
		CHECK_EQ(lease(device, FILCH_IOC_JOIN, node, 1, LONG_LEASE), 0);
		CHECK_EQ(lease(device, FILCH_IOC_FENCE, node, 1, 0), 0);
	}
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 0, 1, LONG_LEASE), -EDQUOT);
	CHECK_EQ(watch(other, getpid(), 0, 0), -EDQUOT);
	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.node, limits(device).max_events);
	CHECK_EQ(watch(other, getpid(), 0, 0), 0);
}

TEST(peers_are_bounded_across_a_users_files)
{
	static struct filch_peer peers[FILCH_GASP_MAX_PEERS];
	const int most = FILCH_GASP_MAX_PEERS;
	int udp = udp_socket(0), last, device = -1;

	become(ALICE);
	last = device_open();
	for (int i = 0; i < most; i++)
		peers[i] = peer_at("10.0.0.2", 7000 + i);
	for (uint32_t count = limits(last).max_peers / most; count; count--)
		CHECK_EQ(gasp(device = device_open(), udp, "x", peers, most), most);
	CHECK_EQ(gasp(last, udp, "x", peers, 1), -EDQUOT);
	CHECK_EQ(gasp(device, udp, "y", peers, most), most);
	CHECK_EQ(gasp(device, udp, "", NULL, 0), 0);
	CHECK_EQ(gasp(last, udp, "x", peers, 1), 1);
}

TEST(only_an_administrator_enables_the_gasp)
{
	struct filch_peer peer = peer_at("10.0.0.2", 7000);

	set_parameter("last_gasp", "0");
	IN_CHILD {
		become(ALICE);
		CHECK_EQ(limits(device_open()).flags, 0);
		CHECK_EQ(gasp(device_open(), udp_socket(0), "x", &peer, 1), -EPERM);
		CHECK(open("/sys/module/filch/parameters/last_gasp", O_WRONLY) < 0);
	}
	set_parameter("last_gasp", "1");
}
