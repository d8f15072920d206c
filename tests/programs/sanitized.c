// SPDX-License-Identifier: MIT
/* The examples, and the calls that they make, are clean under ASan and UBSan. */
#include "programs/programs.h"

/* A worker that a sanitizer ends is replaced, so the exit status alone proves nothing. */
#define SANITIZED(name, ...)                                                                       \
	TEST(name)                                                                                 \
	{                                                                                          \
		struct prog *prog = start_job(3, built("sanitized/examples/" #name), __VA_ARGS__); \
                                                                                                   \
		CHECK_EQ(stats_of(CHECK_EXIT(prog, 0)).failures, 0);                               \
		CHECK_EQ(test_count(prog->err, "\n"), 1);                                          \
	}

SANITIZED(sweep, sample("sweep.csv"), "out.csv")
SANITIZED(heat, "200", "500")
SANITIZED(tsp, sample("towns.tsp"))
SANITIZED(sort, "200000")
SANITIZED(mandelbrot, "out.png", "500")
