// SPDX-License-Identifier: MIT
/* The thread that answers for an owner which does not come by its barrier. */
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/worker.h"

#define HANG_CHECK_NS (500 * MSEC)

/* Afterwards the owner can spawn, but can neither start nor end a task. */
static void hold_owner(void)
{
	if (!(atomic_fetch_or(&worker.seat->raised, RAISED_KEEPER) & RAISED_KEEPER) &&
	    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
		fatal("the membarrier system call failed: %m");
}

bool owner_proc(const char *file, char *text, size_t size)
{
	char *path = xformat("/proc/self/task/%d/%s", worker.owner, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, text, size - 1);

	close(fd);
	free(path);
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/* A wait with no time limit, that only a thread of this process could end, and none is here. */
static bool owner_hangs(void)
{
	unsigned long argument[4];
	char text[256], *at = text;
	struct stat threads;

	if (stat("/proc/self/task", &threads) || threads.st_nlink != 2 + 2 ||
	    !owner_proc("syscall", text, sizeof(text)) || strtol(at, &at, 10) != SYS_futex)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(argument); i++)
		argument[i] = strtoul(at, &at, 16);
	return argument[0] != (uintptr_t)&worker.lock && (argument[1] & FUTEX_PRIVATE_FLAG) &&
	       !argument[3];
}

static void check_for_hang(void)
{
	static uint64_t checked_at, used;
	static bool hung;
	uint64_t used_before = used;
	bool hung_before = hung;

	if (worker.now - checked_at < HANG_CHECK_NS)
		return;
	checked_at = worker.now;
	used = clock_ns(worker.owner_clock);
	hung = used == used_before && owner_hangs();
	if (hung && hung_before)
		fatal("it waits for a thread of main, or a lock that one held; workers have none "
		      "of main's threads, so end them before filch_run");
}

static void visit(void)
{
	struct filch__slot *running;
	uint32_t raised;

	if (!worker.seat->busy_since)
		return;
	if (worker.start.main_has_threads)
		check_for_hang();
	hold_owner();
	running = __atomic_load_n(&filch__deque->running, __ATOMIC_ACQUIRE);
	raised = atomic_fetch_and(&worker.seat->raised, ~(RAISED_STEAL | RAISED_MAIL));
	if (worker.quick) {
		guess_check();
	} else if (running) {
		frame_of(running);
		capture_peek();
	}
	if (raised & RAISED_MAIL)
		mail_read();
	if (filch__load(filch__deque->hungry))
		feed();
}

static void *keep(void *unused)
{
	struct seat *seat = worker.seat;

	(void)unused;
	pthread_setname_np(pthread_self(), "filch-keeper");
	pthread_mutex_lock(&seat->alive[1]);
	seat->watched = true;
	for (;;) {
		uint32_t rung = seat->keeper_bell;

		worker_lock();
		worker.keeping = true;
		visit();
		worker.keeping = false;
		worker_unlock();
		bell_wait(&seat->keeper_bell, rung, 3600 * SEC);
	}
	return NULL;
}

int thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
	pthread_attr_t attr;
	sigset_t all;
	int err;

	sigfillset(&all);
	pthread_attr_init(&attr);
	pthread_attr_setsigmask_np(&attr, &all);
	err = pthread_create(thread, &attr, run, argument);
	pthread_attr_destroy(&attr);
	return err;
}

void keeper_start(void)
{
	pthread_t thread;
	int err;

	/* While there is one thread, this needs no grace period. */
	syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
	err = thread_start(&thread, keep, NULL);
	if (err)
		fatal("cannot start a thread in a worker: %s", strerror(err));
}
