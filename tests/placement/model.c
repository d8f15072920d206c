// SPDX-License-Identifier: MIT
/* The benchmark's simulation, where arithmetic knows the answer. */
#include <math.h>

#include "bench/replicas_model.h"
#include "harness.h"

static struct scene scene = { .processes = 70, .checkpoints = 30, .megabytes = 20, .local = 70 };

static double mean(enum strategy strategy, enum measure measure)
{
	double measures[MEASURES], sum = 0;

	for (int seed = 0; seed < 100; seed++) {
		replicas_simulate(&scene, strategy, seed, measures);
		sum += measures[measure];
	}
	return sum / 100;
}

TEST(without_failures_all_is_readable_and_one_copy_is_enough)
{
	for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++) {
		CHECK(mean(strategy, AVAILABILITY) == 100);
		CHECK(fabs(mean(strategy, COPIES) - (strategy == KRS ? RANDOM_STORES : 1)) < 0.02);
		/* 30 times 200 MB in an hour, at 200 MB/s or less. */
		CHECK(mean(strategy, OVERHEAD) > 1 + 30.0 / 3600);
	}
}

TEST(availability_is_that_of_drawing_without_replacement)
{
	scene.struck = 2;
	CHECK(mean(KRS, AVAILABILITY) == 100);
	CHECK(fabs(mean(CCS, AVAILABILITY) - 100 * 5 / 7.0) < 2);
	scene.struck = 5;
	/* Ten of the 35 sets of three lie among five stores. */
	CHECK(fabs(mean(KRS, AVAILABILITY) - 100 * 25 / 35.0) < 2);
}

TEST(a_seed_replays_and_failures_raise_the_count)
{
	double few, again;

	scene.failures = 2;
	few = mean(ARS, COPIES);
	scene.failures = 14;
	CHECK(mean(ARS, COPIES) > few + 1);
	scene.failures = 2;
	again = mean(ARS, COPIES);
	CHECK(few == again);
}
