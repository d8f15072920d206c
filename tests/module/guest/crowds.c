// SPDX-License-Identifier: MIT
/* Many at once, races, and what they leave behind. */
#include <sys/stat.h>
#include <sys/syscall.h>

#include "module/parts/device.h"

#define CROWD 1000

/* The objects in use in the caches whose names start with @prefix. The rig makes these exact. */
static long in_use(const char *prefix)
{
	char *at = test_read("/proc/slabinfo", NULL), *start = xformat("\n%s", prefix);
	long total = 0;

	CHECK_HAS(at, start);
	while ((at = strstr(at + 1, start)))
		total += strtol(strchr(at, ' '), NULL, 10);
	return total;
}

TEST_LIMIT(a_thousand_deaths_at_once, 180)
{
	static struct filch_event events[CROWD + 1];
	static pid_t pids[CROWD];
	long pids_before = in_use("pid ");
	int device = device_open();
	size_t count = 0;

	for (int i = 0; i < CROWD; i++) {
		pids[i] = sleeper();
		CHECK(setpgid(pids[i], pids[0]) == 0);
		CHECK_EQ(watch(device, pids[i], i, 0), 0);
	}
	kill(-pids[0], SIGKILL);
	for (int i = 0; i < CROWD; i++)
		reap(pids[i]);

	/* Nothing was read until all had died. */
	while (count <= CROWD && readable(device, 0))
		count += read(device, events + count, sizeof(events) - count * sizeof(*events)) /
			 sizeof(*events);
	CHECK_EQ(count, CROWD);
	for (int i = 0; i < CROWD; i++) {
		CHECK_LE(events[i].death.cookie, CROWD - 1);
		CHECK_EQ(events[i].death.pid, pids[events[i].death.cookie]);
		pids[events[i].death.cookie] = 0;
	}
	CHECK_EQ(in_use("filch_report"), 0);
	WAIT_FOR(in_use("pid ") < pids_before + CROWD / 10);
}

static _Atomic int *running;

static void announce(void)
{
	*running = 1;
}

static void announce_and_fault(void)
{
	announce();
	fault();
}

/* The delay follows the moment at which a registration turns from early to late. */
TEST(registration_races_with_death)
{
	int device = device_open(), early = 0, late = 0;
	uint64_t delay[2] = { 0, 0 };

	running = shared_memory(sizeof(*running));
	for (int round = 0; round < 400; round++) {
		struct child child = child_start(round & 2 ? idle_thread : NULL,
						 round & 1 ? announce : announce_and_fault);
		int pidfd = pidfd_of(child.pid), result;
		uint64_t *wait = &delay[round & 1];

		*running = 0;
		child_go(child);
		while (!*running)
			continue;
		for (uint64_t end = now_ns() + *wait; *wait && now_ns() < end;)
			continue;
		result = watch_pidfd(device, pidfd, round, 0);
		reap(child.pid);
		close(pidfd);
		if (result) {
			CHECK_EQ(result, -ESRCH);
			*wait /= 2;
			late++;
		} else {
			CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.cookie, round);
			*wait += *wait / 2 + USEC;
			early++;
		}
		CHECK(!readable(device, 0));
	}
	printf("%d in time, %d too late\n", early, late);
	CHECK_EQ(in_use("filch_report"), 0);
}

/* Each round closes in another state, some just as the lease ends. */
TEST(a_thousand_opens_and_closes)
{
	long before = in_use("kmalloc-cg-192") + in_use("kmalloc-cg-256");
	struct filch_peer peer = peer_at("10.0.0.2", 7000);
	int pidfd = pidfd_of(sleeper()), socket = udp_socket(0);

	for (int round = 0; round < CROWD; round++) {
		int device = device_open();

		if (round & 1)
			CHECK_EQ(watch_pidfd(device, pidfd, round, 0), 0);
		if (round & 2)
			CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, round * USEC / 4 + 1), 0);
		if (round & 4)
			CHECK_EQ(gasp(device, socket, "gone", &peer, 1), 1);
		close(device);
	}
	CHECK_EQ(in_use("filch_report"), 0);
	CHECK_LE(in_use("kmalloc-cg-192") + in_use("kmalloc-cg-256"), before + CROWD / 10);
	CHECK_STR(test_read("/sys/module/filch/refcnt", NULL), "0\n");
}

/* The worker dies whether the close or the deadline comes first. */
TEST(closing_races_with_expiry)
{
	for (int round = 0; round < 200; round++) {
		pid_t pid = sleeper();
		int device = device_open();

		CHECK_EQ(watch(device, pid, round, FILCH_WATCH_WORKER), 0);
		CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, round * 2 * USEC + 1), 0);
		close(device);
		CHECK_EQ(reap(pid), SIGKILL);
	}
	WAIT_FOR(!strcmp(test_read("/sys/module/filch/refcnt", NULL), "0\n"));
	CHECK_EQ(in_use("filch_report"), 0);
}

static int unload(void)
{
	return syscall(SYS_delete_module, "filch", O_NONBLOCK) ? -errno : 0;
}

static void load(void)
{
	int file = open("/rig/filch.ko", O_RDONLY | O_CLOEXEC);

	CHECK(syscall(SYS_finit_module, file, "last_gasp=1", 0) == 0);
	CHECK(chmod(FILCH_DEVICE, 0666) == 0);
	close(file);
}

static void fork_for_ever(void)
{
	for (;;)
		IN_CHILD
			continue;
}

TEST(unloading_waits_for_files_and_leases)
{
	pid_t pid = sleeper();
	int device = device_open();

	CHECK_EQ(unload(), -EWOULDBLOCK);
	CHECK_EQ(watch(device, pid, 0, FILCH_WATCH_WORKER), 0);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, 2 * SEC), 0);
	close(device);
	CHECK_EQ(unload(), -EWOULDBLOCK);
	WAIT_FOR(!unload());
	CHECK_EQ(reap(pid), SIGKILL);
	CHECK(!test_exists(FILCH_DEVICE));
	load();
}

TEST(loading_and_unloading_among_exits)
{
	child_go(child_start(NULL, fork_for_ever));
	for (int round = 0; round < 5; round++) {
		pid_t pid = sleeper();
		int device;

		CHECK_EQ(unload(), 0);
		load();
		device = device_open();
		CHECK_EQ(watch(device, pid, round, 0), 0);
		kill(pid, SIGKILL);
		CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.cookie, round);
		close(device);
	}
}
