// SPDX-License-Identifier: MIT
/* One look at a list of stores, any of which may hang. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/measure.h"

#define LOAD_WINDOW_NS (200 * MSEC)

struct finding {
	size_t store;
	struct survey survey;
	uint64_t latency_ns;
	struct device device;
};

_Static_assert(sizeof(struct finding) <= PIPE_BUF, "the scouts share a pipe");

static _Noreturn void scout(const char *path, size_t store, int to)
{
	struct finding found = { .store = store };
	int *err = &found.survey.err;

	/* A scout that cannot be killed must not hold open the pipe that the caller prints to. */
	dup2(to, 0);
	closefrom(1);
	*err = found.survey.missing = store_path_error(path);
	*err = *err ?: device_find(path, &found.device);
	*err = *err ?: access(path, R_OK | W_OK) ? -errno : 0;
	*err = *err ?: measure_latency(path, &found.latency_ns);
	_exit(write(0, &found, sizeof(found)) < 0);
}

static bool await(int from, uint64_t end, struct finding *found)
{
	struct pollfd ready = { .fd = from, .events = POLLIN };

	for (uint64_t now; (now = now_ns()) < end;)
		if (poll(&ready, 1, (int)((end - now) / MSEC) + 1) > 0)
			return read(from, found, sizeof(*found)) == sizeof(*found);
	return false;
}

/* Returns the pipe that they report to, or -1. */
static int send_scouts(const struct store_list *list, pid_t *scouts, struct survey *surveys)
{
	int ends[2], err = pipe2(ends, O_CLOEXEC) ? -errno : 0;

	for (size_t i = 0; i < list->count; i++) {
		scouts[i] = err ? -1 : fork();
		if (!scouts[i])
			scout(list->specs[i].path, i, ends[1]);
		surveys[i] = (struct survey){ .err = scouts[i] > 0 ? -ETIMEDOUT : err ?: -errno };
	}
	if (err)
		return -1;
	close(ends[1]);
	return ends[0];
}

static void measure_loads(const struct device *devices, size_t count, struct candidate *stores)
{
	struct load_meter *meters = xalloc(count * sizeof(*meters));
	struct timespec window = { .tv_nsec = LOAD_WINDOW_NS };

	for (size_t i = 0; i < count; i++)
		measure_load(&meters[i], &devices[i]);
	nanosleep(&window, NULL);
	for (size_t i = 0; i < count; i++)
		stores[i].load = measure_load(&meters[i], &devices[i]);
	free(meters);
}

void survey_stores(const struct store_list *list, uint64_t limit_ns, struct survey *surveys,
		   struct device *devices, struct candidate *stores)
{
	pid_t *scouts = xalloc(list->count * sizeof(*scouts));
	uint64_t end = now_ns() + limit_ns;
	int from = send_scouts(list, scouts, surveys);
	struct finding found;

	for (size_t i = 0; i < list->count; i++) {
		devices[i] = (struct device){ 0 };
		stores[i] = (struct candidate){ 0 };
	}
	while (from >= 0 && await(from, end, &found)) {
		surveys[found.store] = found.survey;
		devices[found.store] = found.device;
		stores[found.store].up = !found.survey.err;
		stores[found.store].latency_ns = found.survey.err ? 0 : found.latency_ns;
	}
	if (from >= 0)
		close(from);
	for (size_t i = 0; i < list->count; i++)
		if (scouts[i] > 0)
			kill(scouts[i], SIGKILL);

	for (size_t i = 0; i < list->count; i++)
		if (scouts[i] > 0)
			waitpid(scouts[i], NULL, surveys[i].err == -ETIMEDOUT ? WNOHANG : 0);
	device_candidates(list->specs, devices, list->count, 0, stores);
	free(scouts);
}

void measure_stores(const struct store_list *list, uint64_t limit_ns, struct survey *surveys,
		    struct device *devices, struct candidate *stores)
{
	survey_stores(list, limit_ns, surveys, devices, stores);
	/* Only now, or the scouts' own reads would count. */
	measure_loads(devices, list->count, stores);
}
