// SPDX-License-Identifier: MIT
/* Adaptive replication against its two baselines, simulated and plotted. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "replicas_model.h"

#define SEEDS 300
#define POINTS_MAX 7
/* A difference counts if it is this many standard errors of the seeds' paired differences. */
#define CLEAR 2

#define VARY(member) offsetof(struct scene, member)

static const struct scene usual = {
	.processes = 100, .checkpoints = 30, .megabytes = 50, .local = 70, .failures = 8
};

static const struct sweep {
	const char *label;
	size_t offset;
	double points[POINTS_MAX]; /* rising, up to the first 0 */
} sweeps[] = {
	{ "processes", VARY(processes), { 40, 60, 80, 100, 120, 140 } },
	{ "checkpoints", VARY(checkpoints), { 10, 20, 30, 40, 50, 60 } },
	{ "MB a process", VARY(megabytes), { 10, 25, 50, 75, 100, 150 } },
	{ "local traffic, %", VARY(local), { 30, 70, 80 } },
	{ "failures a run", VARY(failures), { 2, 4, 6, 8, 10, 12, 14 } },
	{ "stores that fail at once", VARY(struck), { 1, 2, 3, 4, 5 } },
};

static const struct claim {
	const char *text;
	enum measure measure;
	enum strategy rival;
	double better; /* the sign of a difference in ARS's favour */
	bool at_once;  /* of the sweep in which stores fail at once, and not of the others */
} claims[] = {
	{ "overhead: ARS against kRS", OVERHEAD, KRS, -1, false },
	{ "availability: ARS against kRS", AVAILABILITY, KRS, 1, false },
	{ "availability: ARS against CCS", AVAILABILITY, CCS, 1, false },
	{ "after d failures: ARS against kRS", AVAILABILITY, KRS, 1, true },
	{ "after d failures: ARS against CCS", AVAILABILITY, CCS, 1, true },
	{ "SLA violation: ARS against kRS", VIOLATION, KRS, -1, false },
};

struct tally {
	unsigned int better, worse, points;
};

static double runs[SEEDS][STRATEGIES][MEASURES];

static void simulate(const struct scene *scene)
{
	for (int seed = 0; seed < SEEDS; seed++)
		for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++)
			replicas_simulate(scene, strategy, seed, runs[seed][strategy]);
}

static double mean(enum strategy strategy, enum measure measure)
{
	double sum = 0;

	for (int seed = 0; seed < SEEDS; seed++)
		sum += runs[seed][strategy][measure];
	return sum / SEEDS;
}

static void judge(const struct claim *claim, struct tally *tally)
{
	enum measure measure = claim->measure;
	double lead = mean(ARS, measure) - mean(claim->rival, measure), squares = 0, margin;

	for (int seed = 0; seed < SEEDS; seed++)
		squares +=
			pow(runs[seed][ARS][measure] - runs[seed][claim->rival][measure] - lead, 2);
	margin = CLEAR * sqrt(squares / (SEEDS - 1) / SEEDS);
	tally->better += lead * claim->better > margin;
	tally->worse += lead * claim->better < -margin;
	tally->points++;
}

/* One block of gnuplot's data: the value, then for each measure the four strategies. */
static void run_sweep(const struct sweep *sweep, FILE *data, struct tally *tallies)
{
	fprintf(data, "# %s\n", sweep->label);
	for (int i = 0; i < POINTS_MAX && sweep->points[i]; i++) {
		struct scene scene = usual;
		double *varied = (double *)((char *)&scene + sweep->offset);
		/* Most sweeps pass through the usual scene, which counts once. */
		bool counts = sweep == sweeps || *varied != sweep->points[i];

		*varied = sweep->points[i];
		simulate(&scene);
		fprintf(data, "%g", sweep->points[i]);
		for (enum measure measure = 0; measure < MEASURES; measure++)
			for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++)
				fprintf(data, " %.4f", mean(strategy, measure));
		fputc('\n', data);
		for (size_t c = 0; c < ARRAY_SIZE(claims); c++)
			if (counts && claims[c].at_once == (scene.struck > 0))
				judge(&claims[c], &tallies[c]);
	}
	fputs("\n\n", data);
}

static void report_claim(const struct claim *claim, const struct tally *tally)
{
	struct scene scene = usual;
	enum measure measure = claim->measure;

	scene.struck = claim->at_once ? 2 : 0;
	simulate(&scene);
	report(claim->text, xformat("%u of %u", tally->better, tally->points), "all better",
	       tally->better == tally->points,
	       xformat("worse at %u; mid-range: CCS %.3f, kRS %.3f, ARS %.3f, blind %.3f",
		       tally->worse, mean(CCS, measure), mean(KRS, measure), mean(ARS, measure),
		       mean(BLIND, measure)));
}

void row_replicas(void)
{
	struct tally tallies[ARRAY_SIZE(claims)] = { 0 };
	FILE *data = fopen(built("replicas.dat"), "w");

	CHECK(data);
	for (size_t i = 0; i < ARRAY_SIZE(sweeps); i++)
		run_sweep(&sweeps[i], data, tallies);
	CHECK(!fclose(data));
	for (size_t i = 0; i < ARRAY_SIZE(claims); i++)
		report_claim(&claims[i], &tallies[i]);
	CHECK_EXIT(prog_run("gnuplot", "-c", in_source("tools/bench/replicas.gp"),
			    built("replicas.dat"), built("replicas.png")),
		   0);
	printf("  plotted in %s\n", built("replicas.png"));
}
