// SPDX-License-Identifier: MIT
/* The module's measures, taken inside one guest. Each is a line: a name, then a number. */
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "module/parts/device.h"

#define CRASH_ROUNDS 3
#define CRASH_SIZE (512 * MIB)
#define FENCE_ROUNDS 51
#define FORK_ROUNDS 101
#define FORKS 60
#define COUNT_ROUNDS 7

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

/* It leaves @values sorted. */
static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static double ms_since(uint64_t start)
{
	return (double)(now_ns() - start) / MSEC;
}

static volatile uint64_t *faulted;

static void grow(void)
{
	char *memory =
		mmap(NULL, CRASH_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	memset(memory, 1, CRASH_SIZE);
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) == 0);
	idle_thread();
}

static void fault_on_the_clock(void)
{
	*faulted = now_ns();
	fault();
}

/* Both times are of the same death, and end when the watcher has woken. */
static void time_crashes(void)
{
	double report[CRASH_ROUNDS], pidfd[CRASH_ROUNDS];
	int device = device_open();

	faulted = shared_memory(sizeof(*faulted));
	put("/proc/sys/kernel/core_uses_pid", "0");
	for (int round = 0; round < CRASH_ROUNDS; round++) {
		struct child worker = child_start(grow, fault_on_the_clock);
		int ended = pidfd_of(worker.pid);

		CHECK_EQ(watch_pidfd(device, ended, 0, 0), 0);
		child_go(worker);
		CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.address, BAD_ADDRESS);
		report[round] = ms_since(*faulted);
		CHECK(readable(ended, 300 * SEC));
		pidfd[round] = ms_since(*faulted);
		CHECK(WCOREDUMP(reap(worker.pid)) && unlink("core") == 0);
	}
	close(device);
	printf("report %f\npidfd %f\n", median(report, CRASH_ROUNDS), median(pidfd, CRASH_ROUNDS));
}

/* Two busy workers. The time ends when read() has returned, so that neither runs any more. */
static void time_fences(void)
{
	double took[FENCE_ROUNDS];
	int device = device_open();

	for (int round = 0; round < FENCE_ROUNDS; round++) {
		pid_t workers[] = { spinner_start().pid, spinner_start().pid };
		struct filch_event event;

		CHECK_EQ(lease(device, FILCH_IOC_JOIN, round + 1, 1, LONG_LEASE), 0);
		for (int i = 0; i < 2; i++)
			CHECK_EQ(watch(device, workers[i], 0, FILCH_WATCH_WORKER), 0);
		CHECK_EQ(lease(device, FILCH_IOC_RENEW, round + 1, 1, 50 * MSEC), 0);
		event = next_event(device, FILCH_EVENT_FENCE);
		took[round] = ms_since(event.fence.deadline_ns);
		for (int i = 0; i < 2; i++) {
			CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).flags, FILCH_DEATH_FENCED);
			reap(workers[i]);
		}
	}
	close(device);
	printf("fence %f\n", median(took, FENCE_ROUNDS));
	printf("slowest-fence %f\n", took[FENCE_ROUNDS - 1]);
}

static void set_loaded(bool loaded)
{
	int file = open("/rig/filch.ko", O_RDONLY | O_CLOEXEC);

	if (loaded)
		CHECK(syscall(SYS_finit_module, file, "", 0) == 0);
	else
		CHECK(syscall(SYS_delete_module, "filch", 0) == 0);
	close(file);
}

/* The least time, which the aftermath of loading or unloading does not touch. */
static double time_fork(bool loaded)
{
	double least = INFINITY;

	set_loaded(loaded);
	for (int i = 0; i < FORKS; i++) {
		uint64_t start = now_ns();

		IN_CHILD
			continue;
		least = fmin(least, ms_since(start));
	}
	return least;
}

static void stay_on_one_processor(void)
{
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
}

/* Each time with the module is set against the two around it, so that a drift cancels out. */
static void time_forks(void)
{
	double cost[FORK_ROUNDS], bare[FORK_ROUNDS + 1];

	stay_on_one_processor();
	bare[0] = time_fork(false);
	for (int round = 0; round < FORK_ROUNDS; round++) {
		double loaded = time_fork(true);

		bare[round + 1] = time_fork(false);
		cost[round] = 100 * (2 * loaded / (bare[round] + bare[round + 1]) - 1);
	}
	printf("fork %f\nfork-cost %f\n", median(bare, FORK_ROUNDS), median(cost, FORK_ROUNDS));
	/* For 101 rounds, these ranks hold the true median 19 times in 20. */
	printf("fork-low %f\nfork-high %f\n", cost[40], cost[60]);
}

/* For a guest whose clock counts instructions, one to the nanosecond. */
static void count_forks(void)
{
	double bare[COUNT_ROUNDS], loaded[COUNT_ROUNDS];

	for (int round = 0; round < COUNT_ROUNDS; round++) {
		bare[round] = time_fork(false) * MSEC;
		loaded[round] = time_fork(true) * MSEC;
	}
	printf("bare %.0f\nloaded %.0f\n", median(bare, COUNT_ROUNDS),
	       median(loaded, COUNT_ROUNDS));
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "count")) {
		count_forks();
		return 0;
	}
	time_crashes();
	time_fences();
	time_forks();
}
