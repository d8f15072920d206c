// SPDX-License-Identifier: MIT
/* The lease, and whom a fence kills. */
#include <sched.h>

#include "module/parts/device.h"

#define NODE 0x1122334455667788

static int joined(uint64_t length)
{
	int device = device_open();

	CHECK_EQ(lease(device, FILCH_IOC_JOIN, NODE, 1, length), 0);
	return device;
}

static pid_t worker_of(int device)
{
	pid_t pid = sleeper();

	CHECK_EQ(watch(device, pid, pid, FILCH_WATCH_WORKER), 0);
	return pid;
}

static void check_fenced(int device, pid_t pid)
{
	struct filch_event event = next_event(device, FILCH_EVENT_DEATH);

	CHECK_EQ(event.death.pid, pid);
	CHECK_EQ(event.death.signal, SIGKILL);
	CHECK_EQ(event.flags, FILCH_DEATH_FENCED);
	CHECK_EQ(reap(pid), SIGKILL);
}

/* A pending SIGKILL would win. */
static void check_untouched(pid_t pid)
{
	kill(pid, SIGUSR1);
	CHECK_EQ(reap(pid), SIGUSR1);
}

TEST(a_lease_runs_out)
{
	int device = joined(LONG_LEASE), other = joined(LONG_LEASE);
	pid_t worker = worker_of(device), stranger = worker_of(other), agent = sleeper();
	uint64_t earliest = now_ns() + 100 * MSEC;
	struct filch_event event;

	CHECK_EQ(watch(device, agent, 0, 0), 0);
	kill(worker, SIGSTOP);
	CHECK_EQ(lease(device, FILCH_IOC_RENEW, NODE, 42, 100 * MSEC), 0);
	event = next_event(device, FILCH_EVENT_FENCE);
	CHECK_EQ(event.flags, FILCH_FENCE_EXPIRED);
	CHECK_EQ(event.fence.node, NODE);
	CHECK_EQ(event.fence.epoch.counter, 42);
	CHECK_EQ(event.fence.epoch.broker, BROKER);
	CHECK_GE(event.fence.deadline_ns, earliest);
	CHECK_GE(event.time_ns, earliest);
	CHECK_EQ(event.fence.killed, 1);
	CHECK_EQ(event.fence.spared, 0);
	check_fenced(device, worker);
	check_untouched(agent);
	check_untouched(stranger);
}

TEST(renewing_or_leaving_keeps_the_workers)
{
	int renewed = device_open(), left = device_open();
	pid_t first = worker_of(renewed), second = worker_of(left);

	CHECK_EQ(lease(renewed, FILCH_IOC_JOIN, NODE, 1, SEC), 0);
	CHECK_EQ(lease(renewed, FILCH_IOC_RENEW, NODE, 1, LONG_LEASE), 0);
	CHECK_EQ(lease(left, FILCH_IOC_JOIN, NODE, 1, SEC), 0);
	CHECK_EQ(lease(left, FILCH_IOC_LEAVE, NODE, 1, 0), 0);
	CHECK(!readable(renewed, 1200 * MSEC) && !readable(left, 0));
	check_untouched(first);
	check_untouched(second);
}

TEST(no_worker_runs_after_the_report)
{
	int device = device_open();

	for (int round = 1; round <= 40; round++) {
		struct spinner worker = spinner_start();
		struct filch_event event;
		uint64_t count;

		CHECK_EQ(lease(device, FILCH_IOC_JOIN, round, 1, LONG_LEASE), 0);
		CHECK_EQ(watch(device, worker.pid, 0, FILCH_WATCH_WORKER), 0);
		if (round % 2)
			CHECK_EQ(lease(device, FILCH_IOC_FENCE, round, 9, 0), 0);
		else
			CHECK_EQ(lease(device, FILCH_IOC_RENEW, round, 9, MSEC), 0);
		CHECK_EQ(read(device, &event, sizeof(event)), sizeof(event));
		count = spinner_count(worker);
		CHECK_EQ(event.type, FILCH_EVENT_FENCE);
		CHECK_EQ(event.flags, round % 2 ? 0 : FILCH_FENCE_EXPIRED);
		CHECK_EQ(event.fence.epoch.counter, 9);
		check_fenced(device, worker.pid);
		CHECK_EQ(spinner_count(worker), count);
	}
}

static int shared_device;

static void renew_and_stop(void)
{
	CHECK_EQ(lease(shared_device, FILCH_IOC_RENEW, NODE, 2, 50 * MSEC), 0);
	raise(SIGSTOP);
	_exit(lease(shared_device, FILCH_IOC_RENEW, NODE, 3, LONG_LEASE) == -ESTALE ? 0 : 1);
}

TEST(a_stopped_agent_cannot_keep_or_regain_the_lease)
{
	struct child agent;
	pid_t worker;

	shared_device = joined(LONG_LEASE);
	worker = worker_of(shared_device);
	agent = child_start(NULL, renew_and_stop);
	child_go(agent);
	CHECK_EQ(waitpid(agent.pid, NULL, WUNTRACED), agent.pid);
	CHECK_EQ(next_event(shared_device, FILCH_EVENT_FENCE).fence.epoch.counter, 2);
	check_fenced(shared_device, worker);
	kill(agent.pid, SIGCONT);
	CHECK_EQ(reap(agent.pid), 0);
}

static void set_priority(pid_t pid, int priority)
{
	struct sched_param setting = { .sched_priority = priority };

	CHECK(sched_setscheduler(pid, priority ? SCHED_FIFO : SCHED_OTHER, &setting) == 0);
}

static void spin(void)
{
	for (;;)
		continue;
}

/* Real-time workers fill every processor, and nothing else may run until they are dead. */
TEST(a_starved_agent_does_not_delay_the_fence)
{
	int device = joined(LONG_LEASE), count = (int)sysconf(_SC_NPROCESSORS_ONLN);

	put("/proc/sys/kernel/sched_rt_runtime_us", "-1");
	set_priority(0, 20);
	for (int i = 0; i < count; i++) {
		struct child worker = child_start(NULL, spin);

		CHECK_EQ(watch(device, worker.pid, 0, FILCH_WATCH_WORKER), 0);
		set_priority(worker.pid, 10);
		child_go(worker);
	}
	CHECK_EQ(lease(device, FILCH_IOC_RENEW, NODE, 1, 200 * MSEC), 0);
	set_priority(0, 5);
	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.killed, count);
	put("/proc/sys/kernel/sched_rt_runtime_us", "950000");
}

TEST(a_close_leaves_the_lease_armed)
{
	pid_t worker = sleeper(), unleased = sleeper();
	uint64_t earliest = now_ns() + 200 * MSEC;

	IN_CHILD {
		int device = joined(LONG_LEASE);

		CHECK_EQ(watch(device, worker, 0, FILCH_WATCH_WORKER), 0);
		CHECK_EQ(watch(device_open(), unleased, 0, FILCH_WATCH_WORKER), 0);
		CHECK_EQ(lease(device, FILCH_IOC_RENEW, NODE, 1, 200 * MSEC), 0);
	}
	CHECK_EQ(reap(worker), SIGKILL);
	CHECK_GE(now_ns(), earliest);
	check_untouched(unleased);
}

TEST(a_fence_lasts_until_a_new_id_joins)
{
	int device = joined(LONG_LEASE);
	pid_t worker;

	CHECK_EQ(lease(device, FILCH_IOC_JOIN, NODE + 1, 1, LONG_LEASE), -EBUSY);
	CHECK_EQ(lease(device, FILCH_IOC_FENCE, NODE, 2, 0), 0);
	CHECK_EQ(lease(device, FILCH_IOC_FENCE, NODE, 3, 0), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_RENEW, NODE, 3, LONG_LEASE), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_LEAVE, NODE, 3, 0), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, NODE, 3, LONG_LEASE), -ESTALE);
	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.epoch.counter, 2);
	check_fenced(device, worker_of(device));

	CHECK_EQ(lease(device, FILCH_IOC_JOIN, NODE + 1, 4, LONG_LEASE), 0);
	worker = worker_of(device);
	CHECK_EQ(lease(device, FILCH_IOC_FENCE, NODE, 5, 0), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_RENEW, NODE, 5, 1), -ESTALE);
	CHECK_EQ(lease(device, FILCH_IOC_LEAVE, NODE, 5, 0), -ESTALE);
	check_untouched(worker);
}

/* On one processor and above the fencer's priority, so that the renewal gets there first. */
TEST(a_late_renewal_fences)
{
	int device = device_open();
	pid_t worker = worker_of(device), fencer;
	cpu_set_t first = {}, all;

	fencer = (pid_t)strtol(prog_run("/rig/bin/pidof", "filch-fence")->out, NULL, 10);
	CHECK(fencer && sched_getaffinity(fencer, sizeof(all), &all) == 0);
	CPU_SET(0, &first);
	CHECK(sched_setaffinity(fencer, sizeof(first), &first) == 0);
	CHECK(sched_setaffinity(0, sizeof(first), &first) == 0);
	set_priority(0, 90);
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, NODE, 1, 1), 0);
	CHECK(!readable(device, 0));
	CHECK_EQ(lease(device, FILCH_IOC_RENEW, NODE, 2, LONG_LEASE), -ESTALE);
	CHECK(readable(device, 0));
	CHECK(sched_setaffinity(fencer, sizeof(all), &all) == 0);
	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.epoch.counter, 1);
	check_fenced(device, worker);
}

TEST(times_are_those_of_the_openers_namespace)
{
	CHECK(unshare(CLONE_NEWTIME) == 0);
	put("/proc/self/timens_offsets", "monotonic 100000 0");
	IN_CHILD {
		uint64_t earliest = now_ns() + 50 * MSEC;
		struct filch_event event = next_event(joined(50 * MSEC), FILCH_EVENT_FENCE);

		CHECK_GE(earliest, 100000 * SEC);
		CHECK_GE(event.time_ns, earliest);
		CHECK_LE(event.time_ns, now_ns());
	}
}
