// SPDX-License-Identifier: MIT
/* Every way to die is reported once and truly, and nothing else is. */
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "module/parts/device.h"

#define COOKIE 0xfedcba9876543210

static int device;

static struct child watched(void (*prepare)(void), void (*body)(void))
{
	struct child child = child_start(prepare, body);

	device = device ?: device_open();
	CHECK_EQ(watch(device, child.pid, COOKIE, 0), 0);
	return child;
}

/* The one event for @pid, which must agree with waitpid(). */
static struct filch_event death_of(pid_t pid)
{
	struct filch_event event = next_event(device, FILCH_EVENT_DEATH);
	int status = reap(pid);

	CHECK_EQ(event.death.cookie, COOKIE);
	CHECK_EQ(event.death.pid, pid);
	CHECK_EQ(event.death.signal, WIFSIGNALED(status) ? WTERMSIG(status) : 0);
	CHECK_EQ(event.death.exit_code, WIFEXITED(status) ? WEXITSTATUS(status) : 0);
	CHECK(!readable(device, 0));
	return event;
}

static struct filch_event death_by(void (*prepare)(void), void (*body)(void))
{
	struct child child = watched(prepare, body);
	uint64_t before = now_ns();
	struct filch_event event;

	child_go(child);
	event = death_of(child.pid);
	CHECK_GE(event.time_ns, before);
	CHECK_LE(event.time_ns, now_ns());
	return event;
}

static bool is_fatal(int signal)
{
	switch (signal) {
	case SIGCHLD:
	case SIGCONT:
	case SIGSTOP:
	case SIGTSTP:
	case SIGTTIN:
	case SIGTTOU:
	case SIGURG:
	case SIGWINCH:
		return false;
	default:
		/* The C library takes those between. */
		return signal <= SIGSYS || signal >= SIGRTMIN;
	}
}

static void default_signals(void)
{
	for (int number = 1; number <= SIGRTMAX; number++)
		signal(number, SIG_DFL);
}

TEST(each_fatal_signal)
{
	default_signals();
	for (int threaded = 0; threaded < 2; threaded++) {
		for (int signal = 1; signal <= SIGRTMAX; signal++) {
			struct filch_event event;
			struct child child;

			if (!is_fatal(signal))
				continue;
			child = watched(threaded ? idle_thread : NULL, NULL);
			kill(child.pid, signal);
			event = death_of(child.pid);
			CHECK_EQ(event.death.signal, signal);
			CHECK_EQ(event.flags, 0);
			close(child.gate);
		}
	}
}

static void exit_group_201(void)
{
	_exit(201);
}

static void exit_thread_7(void)
{
	syscall(SYS_exit, 7);
}

static void exit_group_in_thread(void)
{
	start_thread(exit_group_201);
	sleep_for_ever();
}

TEST(exits)
{
	CHECK_EQ(death_by(NULL, NULL).death.exit_code, 0);
	CHECK_EQ(death_by(NULL, exit_thread_7).death.exit_code, 7);
	CHECK_EQ(death_by(NULL, exit_group_201).death.exit_code, 201);
	CHECK_EQ(death_by(idle_thread, exit_group_201).death.exit_code, 201);
	CHECK_EQ(death_by(NULL, exit_group_in_thread).death.exit_code, 201);
}

static void fault_in_thread(void)
{
	start_thread(fault);
	sleep_for_ever();
}

static void check_fault(struct filch_event event)
{
	CHECK_EQ(event.death.signal, SIGSEGV);
	CHECK_EQ(event.death.si_code, SEGV_MAPERR);
	CHECK_EQ(event.flags, FILCH_DEATH_ADDRESS);
	CHECK_EQ(event.death.address, BAD_ADDRESS);
}

static volatile char *past_the_end;

static void touch_past_the_end(void)
{
	*past_the_end = 1;
}

TEST(a_fault_gives_its_address)
{
	struct filch_event event;

	check_fault(death_by(NULL, fault));
	check_fault(death_by(idle_thread, fault));
	check_fault(death_by(NULL, fault_in_thread));

	past_the_end = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
	event = death_by(NULL, touch_past_the_end);
	CHECK_EQ(event.death.signal, SIGBUS);
	CHECK_EQ(event.death.address, (uintptr_t)past_the_end);

	event = death_by(NULL, abort);
	CHECK_EQ(event.death.si_code, SI_TKILL);
	CHECK_EQ(event.flags, 0);
}

static void pass_on(int signal, siginfo_t *info, void *context)
{
	(void)context;
	syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info);
}

static void handle_once(void)
{
	struct sigaction action = { .sa_sigaction = pass_on,
				    .sa_flags = SA_SIGINFO | SA_RESETHAND };

	sigaction(SIGSEGV, &action, NULL);
}

TEST(a_handler_can_pass_the_address_on)
{
	check_fault(death_by(handle_once, fault_in_thread));
}

static void (*endings[2])(void);
static _Atomic int arrived;

static void end_together(void)
{
	int own = arrived++;

	while (arrived < 2)
		continue;
	endings[own]();
}

static void end_in_two_threads(void)
{
	start_thread(end_together);
	end_together();
}

TEST(threads_that_end_at_once)
{
	void (*const ways[])(void) = { exit_thread_7, exit_group_201, fault, abort };

	for (int round = 0; round < 160; round++) {
		endings[0] = ways[round % 4];
		endings[1] = ways[round / 4 % 4];
		death_by(NULL, end_in_two_threads);
	}
}

static bool status_has(pid_t pid, const char *line)
{
	return strstr(test_read(xformat("/proc/%d/status", pid), NULL) ?: "", line);
}

TEST(a_process_outlives_its_first_thread)
{
	struct child child = watched(idle_thread, exit_thread_7);

	child_go(child);
	WAIT_FOR(status_has(child.pid, "zombie"));
	CHECK(!readable(device, 0));
	CHECK_EQ(watch(device_open(), child.pid, 0, 0), 0);
	kill(child.pid, SIGQUIT);
	CHECK_EQ(death_of(child.pid).death.signal, SIGQUIT);
}

static void exec_sleep(void)
{
	execlp("sleep", "sleep", "600", NULL);
}

static void exec_in_thread(void)
{
	start_thread(exec_sleep);
	sleep_for_ever();
}

TEST(an_exec_is_no_death)
{
	struct child child = watched(idle_thread, exec_in_thread);

	child_go(child);
	WAIT_FOR(status_has(child.pid, "Name:\tsleep"));
	CHECK(!readable(device, 0));
	kill(child.pid, SIGTERM);
	CHECK_EQ(death_of(child.pid).death.signal, SIGTERM);
}

static _Atomic int *caught;

static void count_signal(int signal)
{
	(void)signal;
	++*caught;
}

static void hold_in_handler(int signal)
{
	count_signal(signal);
	for (;;)
		pause();
}

static void catch_signals(void)
{
	signal(SIGTERM, count_signal);
	signal(SIGABRT, count_signal);
	signal(SIGQUIT, SIG_IGN);
	signal(SIGSEGV, hold_in_handler);
}

TEST(a_caught_signal_is_no_death)
{
	static const int signals[] = { SIGQUIT, SIGWINCH, SIGTERM, SIGABRT };
	struct child child;

	caught = shared_memory(sizeof(*caught));
	child = watched(catch_signals, fault);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		kill(child.pid, signals[i]);
	child_go(child);
	WAIT_FOR(*caught == 3);
	kill(child.pid, SIGSTOP);
	CHECK_EQ(waitpid(child.pid, NULL, WUNTRACED), child.pid);
	CHECK(!readable(device, 0));
	kill(child.pid, SIGKILL);
	CHECK_EQ(death_of(child.pid).flags, 0);
}

static void eat_memory(void)
{
	for (;;)
		CHECK(mmap(NULL, MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
			   0) != MAP_FAILED);
}

static void eat_in_thread(void)
{
	start_thread(eat_memory);
	sleep_for_ever();
}

static void enter_small_group(void)
{
	put("/sys/fs/cgroup/small/cgroup.procs", "0");
}

TEST(the_oom_killer)
{
	put("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK(mkdir("/sys/fs/cgroup/small", 0755) == 0 || errno == EEXIST);
	put("/sys/fs/cgroup/small/memory.max", "4M");
	for (int round = 0; round < 10; round++) {
		struct filch_event event =
			death_by(enter_small_group, round % 2 ? eat_memory : eat_in_thread);

		CHECK_EQ(event.death.signal, SIGKILL);
		CHECK_EQ(event.flags, FILCH_DEATH_OOM);
	}
}

static volatile uint64_t *steps;

static void step(void)
{
	for (;;)
		++*steps;
}

static void grow(void)
{
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) == 0);
	memset(shared_memory(MIB), 1, MIB);
}

static void grow_and_step(void)
{
	grow();
	start_thread(step);
	WAIT_FOR(*steps);
}

/* The core goes to a pipe that is not read until the test says so. */
static void check_report_before_core(void (*prepare)(void))
{
	struct child child = watched(prepare, fault);
	int pidfd = pidfd_of(child.pid);
	uint64_t stepped;
	size_t size = 0;

	child_go(child);
	check_fault(next_event(device, FILCH_EVENT_DEATH));
	stepped = *steps;
	CHECK(!readable(pidfd, 100 * MSEC));
	test_write("go", "");
	CHECK(WCOREDUMP(reap(child.pid)));
	WAIT_FOR(test_read("core", &size));
	CHECK_GE(size, MIB);
	CHECK(unlink("core") == 0);
	CHECK_EQ(*steps, stepped);
	CHECK(!readable(device, 0));
}

TEST(the_report_precedes_the_core)
{
	char *here = getcwd(NULL, 0);

	steps = shared_memory(sizeof(*steps));
	test_write("collect", xformat("cd %s; until rm go; do sleep 0.1; done\n"
				      "cat >part; mv part core\n",
				      here));
	put("/proc/sys/kernel/core_pattern", xformat("|/bin/sh %s/collect", here));
	check_report_before_core(grow);
	check_report_before_core(grow_and_step);
	put("/proc/sys/kernel/core_pattern", "core");
}

TEST(the_report_precedes_the_loss_of_memory)
{
	struct child child = watched(NULL, exit_group_201);

	CHECK(ptrace(PTRACE_SEIZE, child.pid, NULL, PTRACE_O_TRACEEXIT) == 0);
	child_go(child);
	CHECK_EQ(reap(child.pid) >> 16, PTRACE_EVENT_EXIT);
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.exit_code, 201);
	CHECK(status_has(child.pid, "VmRSS"));
}

TEST(a_reused_pid_is_another_process)
{
	pid_t first = sleeper(), second;
	int old_pidfd = pidfd_of(first);

	device = device_open();
	CHECK_EQ(lease(device, FILCH_IOC_JOIN, 1, 1, LONG_LEASE), 0);
	CHECK_EQ(watch(device, first, 1, FILCH_WATCH_WORKER), 0);
	kill(first, SIGTERM);
	reap(first);
	put("/proc/sys/kernel/ns_last_pid", xformat("%d", first - 1));
	second = sleeper();
	CHECK_EQ(second, first);

	CHECK_EQ(watch_pidfd(device, old_pidfd, 2, FILCH_WATCH_WORKER), -ESRCH);
	CHECK_EQ(lease(device, FILCH_IOC_FENCE, 1, 1, 0), 0);
	CHECK_EQ(next_event(device, FILCH_EVENT_DEATH).death.cookie, 1);
	CHECK_EQ(next_event(device, FILCH_EVENT_FENCE).fence.killed, 0);
	kill(second, SIGUSR1);
	CHECK_EQ(reap(second), SIGUSR1);
	CHECK(!readable(device, 0));
}
