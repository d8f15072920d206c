// SPDX-License-Identifier: MIT
/* filch_reduce, untuned and with a store, against the best of OpenMP's schedules. */
#include <stdlib.h>
#include <sys/param.h>

#include "bench.h"

#define ITERATIONS "1000000000"
#define RATIO_MOST 1.05
#define ROUNDS 3

static const char *const schedules[] = { "static", "static,65536", "dynamic,65536",
					 "dynamic,1048576", "guided" };

static void measure(const char *body)
{
	uint64_t ours = UINT64_MAX, theirs = UINT64_MAX;
	const char *best = NULL;
	double ratio;

	setenv("OMP_NUM_THREADS", "2", 1);
	for (int round = 0; round < ROUNDS; round++) {
		struct prog *filch =
			CHECK_EXIT(start_afresh(2, ARGV(test_prog("reduce"), body, ITERATIONS)), 0);

		ours = MIN(ours, filch->took);
		for (size_t i = 0; i < ARRAY_SIZE(schedules); i++) {
			struct prog *openmp;

			setenv("OMP_SCHEDULE", schedules[i], 1);
			openmp = prog_start(test_prog("openmp-reduce"), body, ITERATIONS);
			if (CHECK_PRINTS(openmp, filch->out)->took < theirs) {
				theirs = openmp->took;
				best = schedules[i];
			}
		}
	}
	ratio = (double)ours / (double)theirs;
	report(xformat("reduce 10^9, %s: against OpenMP", body), xformat("%.3fx", ratio),
	       xformat("<= %gx", RATIO_MOST), ratio <= RATIO_MOST,
	       xformat("two workers; OpenMP %.2f s with %s", (double)theirs / SEC, best));
}

void row_reduce(void)
{
	measure("even");
	measure("uneven");
	measure("real");
}
