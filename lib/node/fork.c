// SPDX-License-Identifier: MIT
/* What a fork of main gets wrong unless it is put right: buffers, seeds, signals and threads. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/node.h"

/* omp_pause_soft: end the threads, and keep the settings. */
#define OMP_PAUSE_SOFT 1

/* These are there only if the program has the library. */
int omp_pause_resource_all(int kind) __attribute__((weak));
void omp_set_num_threads(int count) __attribute__((weak));
int openblas_get_num_threads(void) __attribute__((weak));
void openblas_set_num_threads(int count) __attribute__((weak));
void MKL_Set_Num_Threads(int count) __attribute__((weak));

static struct {
	void (*settle_streams)(int in_worker);
	struct sigaction on_child;
	int blas_threads;
} before;

EXPORT void filch__register_streams(void (*settle)(int in_worker))
{
	before.settle_streams = settle;
}

void fork_flush(void)
{
	if (before.settle_streams)
		before.settle_streams(false);
	fflush(NULL);
}

void fork_prepare(void)
{
	/* libgomp would wait for ever for the threads that it had in main. */
	if (omp_pause_resource_all)
		omp_pause_resource_all(OMP_PAUSE_SOFT);
	/* Here, since setting it in a worker would first start a thread a core. */
	before.blas_threads = openblas_get_num_threads ? openblas_get_num_threads() : 1;
	if (before.blas_threads > 1)
		openblas_set_num_threads(1);
	/* Or main's handler would reap the workers. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &before.on_child);
}

void fork_restore(void)
{
	if (before.blas_threads > 1)
		openblas_set_num_threads(before.blas_threads);
	sigaction(SIGCHLD, &before.on_child, NULL);
	/* One of main's own children may have ended meanwhile. */
	if (before.on_child.sa_handler != SIG_DFL)
		raise(SIGCHLD);
}

bool fork_has_threads(void)
{
	struct stat threads;

	/* A folder has two links, and one for each folder in it. */
	return !stat("/proc/self/task", &threads) && threads.st_nlink > 2 + 1;
}

static void reseed(void)
{
	unsigned short seed[3];

	srandom((unsigned int)random_u64());
	arc4random_buf(seed, sizeof(seed));
	seed48(seed);
}

/* A handler of main's that cut tasks short would have their wrong results saved. */
static void reset_signals(void)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t none;

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (signal(endings[i], SIG_DFL) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	/* A scheduler sends its warning to every process. It is for the driver. */
	if (node.opt.stop_signal)
		signal(node.opt.stop_signal, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A worker can be replaced, and the driver cannot. */
static void volunteer_for_oom(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	dprintf(fd, "1000");
	close(fd);
}

void fork_settle(void)
{
	volunteer_for_oom();
	reset_signals();
	reseed();
	offsets_unshare();
	if (before.settle_streams)
		before.settle_streams(true);
	if (omp_set_num_threads)
		omp_set_num_threads(1);
	if (MKL_Set_Num_Threads)
		MKL_Set_Num_Threads(1);
}
