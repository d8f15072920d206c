// SPDX-License-Identifier: MIT
/* What a job takes of memory, of idle cores and of disk. */
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench.h"

#define MEMORY_MOST_MB 32
#define IDLE_MOST_PERCENT 1
#define GROWTH_MOST 2
#define SAMPLE_US 20000

static double pss_bytes(pid_t pid)
{
	char *rollup = test_read(xformat("/proc/%d/smaps_rollup", pid), NULL);
	char *pss = rollup ? strstr(rollup, "\nPss:") : NULL;

	return pss ? strtod(pss + strlen("\nPss:"), NULL) * KIB : 0;
}

void row_memory(void)
{
	struct prog *prog = start_afresh(2, ARGV(built("examples/queens"), "15"));
	struct job_view job = job_await(2);
	double peak = 0;

	for (; !prog_ended(prog); usleep(SAMPLE_US))
		peak = fmax(peak, pss_bytes(job.driver) + pss_bytes(job.agent) +
					  pss_bytes(job.worker[0]) + pss_bytes(job.worker[1]));
	CHECK_EXIT(prog, 0);
	report("memory (PSS), two workers", xformat("%.1f MB", peak / 1e6),
	       xformat("< %d MB", MEMORY_MOST_MB), peak / 1e6 < MEMORY_MOST_MB,
	       "peak on queens 15, driver and agent included");
}

static double cpu_seconds(pid_t pid)
{
	clockid_t clock;

	CHECK(clock_getcpuclockid(pid, &clock) == 0);
	return (double)clock_ns(clock) / SEC;
}

/* There is one task, so one of the two workers has nothing to do. */
void row_idle(void)
{
	enum {
		SECONDS = 2
	};
	struct prog *prog = start_afresh(2, ARGV(test_prog("spin"), "1", "3000"));
	struct job_view job = job_await(2);
	pid_t pids[] = { job.worker[0], job.worker[1], job.driver, job.agent };
	double percent[ARRAY_SIZE(pids)], idle;

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		percent[i] = cpu_seconds(pids[i]);
	sleep(SECONDS);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		percent[i] = 100 * (cpu_seconds(pids[i]) - percent[i]) / SECONDS;
	CHECK_EXIT(prog, 0);
	idle = fmin(percent[0], percent[1]);
	report("an idle worker's share of a core", xformat("%.2f%%", idle),
	       xformat("< %d%%", IDLE_MOST_PERCENT), idle < IDLE_MOST_PERCENT,
	       xformat("driver %.2f%%, agent %.2f%%", percent[2], percent[3]));
}

static double folder_bytes(void)
{
	double bytes = 0;
	struct stat st;
	glob_t files;

	if (glob(JOB "/*", 0, NULL, &files))
		return 0;
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (!stat(files.gl_pathv[i], &st))
			bytes += (double)st.st_size;
	globfree(&files);
	return bytes;
}

static double peak_folder_bytes(struct prog *prog)
{
	double peak = 0;

	for (; !prog_ended(prog); usleep(SAMPLE_US))
		peak = fmax(peak, folder_bytes());
	CHECK_EXIT(prog, 0);
	return peak;
}

/* Five more makes fib eleven times as long. */
void row_size(void)
{
	double brief = peak_folder_bytes(start_afresh(2, ARGV(built("examples/fib"), "47")));
	double lengthy = peak_folder_bytes(start_afresh(2, ARGV(built("examples/fib"), "52")));

	report("the store in a run eleven times as long", xformat("%.2fx", lengthy / brief),
	       xformat("< %dx", GROWTH_MOST), lengthy / brief < GROWTH_MOST,
	       xformat("peaks: %.0f KiB on fib 47, %.0f KiB on fib 52", brief / KIB,
		       lengthy / KIB));
}
