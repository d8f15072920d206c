// SPDX-License-Identifier: MIT
/* The kernel module's rows, from guest/ on the kernel that KERNEL names. */
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "guest/panic.h"

#define REPORT_LEAST_TIMES 100
#define GASP_LEAST_TIMES 20
#define FENCE_MOST_MS 5
#define FORK_MOST_PERCENT 1

static double figure(const struct prog *rig, const char *name)
{
	char *lines = xformat("\n%s", rig->out), *start = xformat("\n%s ", name);

	CHECK_HAS(lines, start);
	return strtod(strstr(lines, start) + strlen(start), NULL);
}

static struct prog *run_guest(const char *mode, const char *argument)
{
	return CHECK_EXIT(prog_start(in_source("tools/vm/vm.sh"), "-b", built("."), "-m2G", mode,
				     built("tools/bench/guest/module"), argument),
			  0);
}

/* An emulator's timing is too uneven to show 1%, but its count of instructions is not. */
static void report_instructions(void)
{
	struct prog *rig = run_guest("-fi", "count");
	double bare = figure(rig, "bare"), added = figure(rig, "loaded") - bare;

	report("the same, in instructions", xformat("%+.2f%%", 100 * added / bare),
	       xformat("< %d%%", FORK_MOST_PERCENT), 100 * added / bare < FORK_MOST_PERCENT,
	       xformat("%+.0f on %.0f", added, bare));
}

static double panic_ms(const struct prog *rig, const char *name)
{
	uint64_t took[PANIC_ROUNDS];

	for (int i = 0; i < PANIC_ROUNDS; i++)
		took[i] = (uint64_t)figure(rig, xformat("1: %s-%d", name, i));
	return (double)median_of(took, PANIC_ROUNDS) / MSEC;
}

static void report_panics(void)
{
	struct prog *rig = CHECK_EXIT(prog_start(in_source("tools/vm/vm.sh"), "-b", built("."),
						 "-fr", "-n2", built("tools/bench/guest/panic")),
				      0);
	double gasp = panic_ms(rig, "gasp"), lease = panic_ms(rig, "lease");

	report("a peer's panic: gasp against lease", xformat("%.0fx", lease / gasp),
	       xformat(">= %dx", GASP_LEAST_TIMES), lease / gasp >= GASP_LEAST_TIMES,
	       xformat("%.0f ms and %.0f ms", gasp, lease));
}

void row_module(void)
{
	struct prog *rig = run_guest("-f", NULL);
	double sooner = figure(rig, "pidfd") / figure(rig, "report");
	double fence = figure(rig, "fence"), cost = figure(rig, "fork-cost");

	report("a 512 MiB crash: report against pidfd", xformat("%.0fx", sooner),
	       xformat(">= %dx", REPORT_LEAST_TIMES), sooner >= REPORT_LEAST_TIMES,
	       xformat("%.2f ms and %.0f ms", figure(rig, "report"), figure(rig, "pidfd")));
	report("lease expiry to workers killed", xformat("%.2f ms", fence),
	       xformat("< %d ms", FENCE_MOST_MS), fence < FENCE_MOST_MS,
	       xformat("median; slowest %.2f ms", figure(rig, "slowest-fence")));
	report("fork and exit, module loaded", xformat("%+.1f%%", cost),
	       xformat("< %d%%", FORK_MOST_PERCENT), cost < FORK_MOST_PERCENT,
	       xformat("%+.1f%% to %+.1f%%, of %.2f ms", figure(rig, "fork-low"),
		       figure(rig, "fork-high"), figure(rig, "fork")));
	report_instructions();
	report_panics();
}
