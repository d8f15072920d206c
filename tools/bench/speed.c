// SPDX-License-Identifier: MIT
/* What a task costs, what a second worker gains, and what the store costs, on each example. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

#define SPEEDUP_LEAST 1.9
#define STORE_COST_MOST 1.0
#define OPENMP_ROUNDS 2

struct workload {
	const char *example, *size;
	const char *openmp_size; /* smaller, since OpenMP would take minutes */
	double target;
	int rounds;
};

enum variant {
	SERIAL,
	SERIAL_PAIR, /* two at once: shows what a second core is worth just now */
	ONE,
	TWO,
	TWO_UNNAMED,
	ONE_ARRAY,
	OPENMP_ONE,
	OPENMP_TWO,
	VARIANTS
};

static struct prog *start(enum variant variant, const char *example, const char *size)
{
	const char *const *argv = ARGV(built(xformat("examples/%s", example)), size);

	switch (variant) {
	case SERIAL:
	case SERIAL_PAIR:
		return prog_start(test_prog(xformat("serial-%s", example)), size);
	case ONE:
	case TWO:
		return filch_startv(variant == ONE ? 1 : 2, NAMED, argv, NULL);
	case TWO_UNNAMED:
		return filch_startv(2, UNNAMED, argv, NULL);
	case ONE_ARRAY:
		return filch_startv(1, NAMED, ARGV(test_prog(xformat("%s-array", example)), size),
				    NULL);
	default:
		setenv("OMP_NUM_THREADS", variant == OPENMP_ONE ? "1" : "2", 1);
		return prog_start(test_prog(xformat("openmp-%s", example)), size);
	}
}

struct times {
	double least[VARIANTS];
};

/* The variants take turns, so that a change in the machine's load hits them alike. */
static struct times race(const enum variant *variants, size_t count, const char *example,
			 const char *size, int rounds)
{
	struct times times = { 0 };
	const char *answer = NULL;

	for (size_t turn = 0; turn < count * rounds; turn++) {
		enum variant variant = variants[turn % count];
		struct prog *prog, *twin;
		double took;

		test_remove(JOB);
		twin = variant == SERIAL_PAIR ? start(variant, example, size) : NULL;
		prog = CHECK_EXIT(start(variant, example, size), 0);
		if (twin)
			CHECK_EXIT(twin, 0);
		took = (double)prog->took / SEC;
		answer = answer ?: prog->out;
		CHECK_STR(prog->out, answer);
		if (!times.least[variant] || took < times.least[variant])
			times.least[variant] = took;
	}
	return times;
}

/* A cost under 1% takes more runs to see than a ratio does. */
static void measure(struct workload load)
{
	static const enum variant ours[] = { SERIAL, TWO,	  TWO_UNNAMED, SERIAL_PAIR,
					     ONE,    TWO_UNNAMED, TWO };
	static const enum variant theirs[] = { SERIAL, OPENMP_ONE, OPENMP_TWO };
	struct times filch = race(ours, ARRAY_SIZE(ours), load.example, load.size, load.rounds);
	struct times openmp =
		race(theirs, ARRAY_SIZE(theirs), load.example, load.openmp_size, OPENMP_ROUNDS);
	double cost = filch.least[ONE] / filch.least[SERIAL];
	double speedup = filch.least[ONE] / filch.least[TWO];
	double store = 100 * (filch.least[TWO] / filch.least[TWO_UNNAMED] - 1);
	char *name = xformat("%s %s", load.example, load.size);

	report(xformat("%s: one worker against serial C", name), xformat("%.3fx", cost),
	       xformat("<= %gx", load.target), cost <= load.target,
	       xformat("serial %.2f s; OpenMP %.2fx on %s", filch.least[SERIAL],
		       openmp.least[OPENMP_ONE] / openmp.least[SERIAL], load.openmp_size));
	report(xformat("%s: two workers against one", name), xformat("%.3fx", speedup),
	       xformat(">= %gx", SPEEDUP_LEAST), speedup >= SPEEDUP_LEAST,
	       xformat("two serial programs %.2fx; OpenMP %.2fx on %s",
		       2 * filch.least[SERIAL] / filch.least[SERIAL_PAIR],
		       openmp.least[OPENMP_ONE] / openmp.least[OPENMP_TWO], load.openmp_size));
	report(xformat("%s: with a store against without", name), xformat("%+.2f%%", store),
	       xformat("< %g%%", STORE_COST_MOST), store < STORE_COST_MOST,
	       xformat("two workers, %.2f s without", filch.least[TWO_UNNAMED]));
}

void row_fib(void)
{
	measure((struct workload){ "fib", "47", "34", .target = 1.1, .rounds = 3 });
}

void row_queens(void)
{
	static const enum variant forms[] = { SERIAL, ONE_ARRAY };
	struct times times;
	double cost;

	measure((struct workload){ "queens", "16", "13", .target = 1.2, .rounds = 3 });
	times = race(forms, ARRAY_SIZE(forms), "queens", "15", 5);
	cost = times.least[ONE_ARRAY] / times.least[SERIAL];
	report("queens 15, an array of futures a row", xformat("%.3fx", cost), "<= 1.2x",
	       cost <= 1.2, xformat("one worker against serial C, %.2f s", times.least[SERIAL]));
}

void row_t1l(void)
{
	measure((struct workload){ "uts", "T1L", "T1", .target = 1.05, .rounds = 3 });
}

void row_t3l(void)
{
	measure((struct workload){ "uts", "T3L", "T3", .target = 1.05, .rounds = 3 });
}
