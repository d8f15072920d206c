// SPDX-License-Identifier: MIT
/* The processes that die. */
#include <grp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/pidfd.h>

#include "device.h"

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

int pidfd_of(pid_t pid)
{
	int pidfd = pidfd_open(pid, 0);

	CHECK(pidfd >= 0);
	return pidfd;
}

static pid_t split(void)
{
	pid_t pid;

	fflush(NULL);
	pid = fork();
	CHECK(pid >= 0);
	return pid;
}

struct child child_start(void (*prepare)(void), void (*body)(void))
{
	int gate[2], ready[2];
	char byte;
	pid_t pid;

	CHECK(pipe2(gate, O_CLOEXEC) == 0 && pipe2(ready, O_CLOEXEC) == 0);
	pid = split();
	if (!pid) {
		if (prepare)
			prepare();
		CHECK_EQ(write(ready[1], "", 1), 1);
		while (read(gate[0], &byte, 1) != 1)
			continue;
		if (body)
			body();
		_exit(0);
	}
	close(gate[0]);
	close(ready[1]);
	CHECK_EQ(read(ready[0], &byte, 1), 1);
	close(ready[0]);
	return (struct child){ pid, gate[1] };
}

void child_go(struct child child)
{
	CHECK_EQ(write(child.gate, "", 1), 1);
	close(child.gate);
}

void sleep_for_ever(void)
{
	for (;;)
		pause();
}

pid_t sleeper(void)
{
	pid_t pid = split();

	if (!pid)
		sleep_for_ever();
	return pid;
}

int reap(pid_t pid)
{
	int status;

	CHECK_EQ(waitpid(pid, &status, 0), pid);
	return status;
}

static void *thread_main(void *body)
{
	((void (*)(void))body)();
	return NULL;
}

void start_thread(void (*body)(void))
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, thread_main, (void *)body), 0);
}

void idle_thread(void)
{
	start_thread(sleep_for_ever);
}

void fault(void)
{
	static volatile int *volatile nowhere = (int *)BAD_ADDRESS;

	*nowhere = 1;
}

static volatile uint64_t *own_counts;

static void count_second(void)
{
	for (;;)
		own_counts[1]++;
}

/* It holds no descriptor, so that it keeps no device open. */
struct spinner spinner_start(void)
{
	struct spinner spinner = { .counts = shared_memory(2 * sizeof(uint64_t)) };

	spinner.pid = split();
	if (!spinner.pid) {
		closefrom(STDERR_FILENO + 1);
		own_counts = spinner.counts;
		start_thread(count_second);
		for (;;)
			own_counts[0]++;
	}
	WAIT_FOR(spinner.counts[0] && spinner.counts[1]);
	return spinner;
}

uint64_t spinner_count(struct spinner spinner)
{
	return spinner.counts[0] + spinner.counts[1];
}

void become(uid_t uid)
{
	CHECK(setgroups(0, NULL) == 0 && setgid(uid) == 0 && setuid(uid) == 0);
}

bool child_enter(void)
{
	pid_t pid = split();

	if (pid)
		CHECK_EQ(reap(pid), 0);
	return !pid;
}
