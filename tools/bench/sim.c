// SPDX-License-Identifier: MIT
/* The simulator's 1,000 nodes, of which one fails each second, and one joins. */
#include "sim/sim.h"

#include "bench.h"

#define EFFICIENCY_LEAST 0.9
#define SEED 1

static struct outcome churn(enum orphans orphans, bool silent)
{
	struct plan plan = scenario_plan(scenario_named("churn"), SEED, 0);
	struct outcome outcome;

	plan.orphans = orphans;
	plan.silent_percent = silent ? 100 : 0;
	CHECK(sim_try(&plan, &outcome));
	return outcome;
}

static void measure(const char *how, bool silent)
{
	struct outcome inherit = churn(ORPHANS_INHERIT, silent);
	struct outcome salvage = churn(ORPHANS_SALVAGE, silent);

	report(xformat("1,000 simulated nodes, one %s a second", how),
	       xformat("%.1f%%", 100 * efficiency(&inherit)),
	       xformat(">= %g%%", 100 * EFFICIENCY_LEAST), efficiency(&inherit) >= EFFICIENCY_LEAST,
	       xformat("with salvage %.1f%%; T1 %.0f s, Tinf %.2f s", 100 * efficiency(&salvage),
		       (double)inherit.tree.work / SEC, (double)inherit.tree.span / SEC));
}

void row_sim(void)
{
	measure("killed", false);
	measure("silent", true);
}
