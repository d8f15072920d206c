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

static char *percent(const struct outcome *outcome)
{
	return xformat("%.1f%%", 100 * efficiency(outcome));
}

void row_sim(void)
{
	struct outcome inherit = churn(ORPHANS_INHERIT, false);
	struct outcome salvage = churn(ORPHANS_SALVAGE, false);
	struct outcome silent = churn(ORPHANS_INHERIT, true);

	report("1,000 simulated nodes, one dies a second", percent(&inherit),
	       xformat(">= %g%%", 100 * EFFICIENCY_LEAST), efficiency(&inherit) >= EFFICIENCY_LEAST,
	       xformat("salvage %s; inherit with silent deaths %s; T1 %.0f s, Tinf %.2f s",
		       percent(&salvage), percent(&silent), (double)inherit.tree.work / SEC,
		       (double)inherit.tree.span / SEC));
}
