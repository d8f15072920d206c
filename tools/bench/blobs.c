// SPDX-License-Identifier: MIT
/* What it costs, in time and in memory, to pass large data in blobs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define BLOB_BYTES 1e9
#define HANDOFF_ROUNDS 5
#define HANDOFF_MOST_MS 1
/* One copy would make it 2. */
#define HANDOFF_MEMORY_MOST 1.1
#define KEYS 1e8
#define SORT_ROUNDS 3
#define SORT_RATIO_MOST 1.1
#define SORT_MEMORY_MOST 3
#define SAMPLE_US 10000

static double bytes_in(const char *path, const char *label)
{
	char *text = test_read(path, NULL), *at = text ? strstr(text, label) : NULL;
	double bytes = at ? strtod(at + strlen(label), NULL) * KIB : 0;

	free(text);
	return bytes;
}

/* The machine's, since no process's figures have the shared pages that it does not map. */
static double shared_bytes(void)
{
	return bytes_in("/proc/meminfo", "\nShmem:");
}

/* In a run of its own, since looking takes time. */
static double peak_bytes(const char *const argv[])
{
	double before = shared_bytes(), peak = 0;
	struct prog *prog = start_afresh(2, argv);

	for (; !prog_ended(prog); usleep(SAMPLE_US)) {
		struct pids pids = pids_where(PID_GROUP, prog->pid);
		double bytes = shared_bytes() - before;

		for (size_t i = 0; i < pids.count; i++)
			bytes += bytes_in(xformat("/proc/%d/status", pids.pid[i]), "\nRssAnon:");
		peak = fmax(peak, bytes);
	}
	CHECK_EXIT(prog, 0);
	return peak;
}

static double handoff_ms(const char *bytes)
{
	struct prog *prog = CHECK_EXIT(start_afresh(2, ARGV(test_prog("handoff"), bytes)), 0);

	return strtod(prog->out, NULL) / MSEC;
}

void row_blob(void)
{
	const char *bytes = xformat("%.0f", BLOB_BYTES);
	double large = 0, small = 0, memory;

	for (int round = 0; round < HANDOFF_ROUNDS; round++) {
		large += handoff_ms(bytes) / HANDOFF_ROUNDS;
		small += handoff_ms("1") / HANDOFF_ROUNDS;
	}
	report("a 1 GB blob to a task on another worker", xformat("%.3f ms", large),
	       xformat("< %d ms", HANDOFF_MOST_MS), large < HANDOFF_MOST_MS,
	       xformat("mean of %d, with the steal; one byte %.3f ms", HANDOFF_ROUNDS, small));
	memory = peak_bytes(ARGV(test_prog("handoff"), bytes)) / BLOB_BYTES;
	report("a 1 GB blob: memory against the data", xformat("%.2fx", memory), "no copy",
	       memory < HANDOFF_MEMORY_MOST, "peak, while both workers use all of it");
}

void row_sort(void)
{
	const char *keys = xformat("%.0f", KEYS), *const *argv = ARGV(built("examples/sort"), keys);
	double ours = INFINITY, theirs = INFINITY, peak, data = KEYS * sizeof(uint64_t);

	setenv("OMP_NUM_THREADS", "2", 1);
	for (int round = 0; round < SORT_ROUNDS; round++) {
		struct prog *openmp = CHECK_EXIT(prog_start(test_prog("openmp-sort"), keys), 0);
		struct prog *filch = CHECK_PRINTS(start_afresh(2, argv), openmp->out);

		theirs = fmin(theirs, (double)openmp->took / SEC);
		ours = fmin(ours, (double)filch->took / SEC);
	}
	report("sort 10^8: against OpenMP tasks", xformat("%.3fx", ours / theirs),
	       xformat("<= %gx", SORT_RATIO_MOST), ours / theirs <= SORT_RATIO_MOST,
	       xformat("two workers; OpenMP %.2f s", theirs));
	peak = peak_bytes(argv);
	report("sort 10^8: memory against the data", xformat("%.2fx", peak / data),
	       xformat("< %dx", SORT_MEMORY_MOST), peak / data < SORT_MEMORY_MOST,
	       xformat("peak %.0f MB, shared memory included", peak / 1e6));
}
