// SPDX-License-Identifier: MIT
/* One run, from the first node's start until the last has exited. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/loans.h"
#include "sim/model.h"

/* The nodes start within this time. */
#define LAUNCH_NS (20 * MSEC)
#define LOOK_NS (250 * MSEC)

struct world world;

static void launch(struct timer *timer)
{
	static unsigned int launched = 1;

	if (launched++ == world.plan.nodes)
		return;
	host_start(NULL);
	timer_set(timer, sim_now + chance(2 * LAUNCH_NS / world.plan.nodes));
}

static void measure_runs(void)
{
	struct measures *sum = &world.outcome.tree;

	for (unsigned int run = 0; run < world.plan.runs; run++) {
		struct measures one;

		if (!world.plan.tree.script)
			world.roots[run] =
				(struct task){ chance(UINT64_MAX), world.plan.tree.leaves };
		one = tree_measure(&world.plan.tree, world.roots[run]);
		world.answers[run] = sum->answer = one.answer;
		sum->work += one.work;
		sum->span += one.span;
		sum->levels += one.levels;
	}
}

void sim_start(const struct plan *plan)
{
	static struct timer launcher = { launch, 0 };

	world.plan = *plan;
	world.lingering = plan->lingers;
	chance_seed(~plan->seed);
	measure_runs();
	hosts_open();
	host_start(NULL);
	timer_set(&launcher, 0);
	faults_start();
}

void sim_until(uint64_t when)
{
	while (world.live && timer_fire_next(when))
		;
}

/* Time for every lease and inheritance to run out, and for one worker to do all the work twice. */
static uint64_t patience(void)
{
	return 3 * INHERITANCE_NS + 20 * world.plan.lease_ns + 2 * world.outcome.tree.work;
}

static void release_root(void)
{
	world.lingering = false;
	world.calm_from = sim_now;
	for (size_t i = 0; i < world.count; i++)
		models_rouse(world.hosts[i]);
}

const struct outcome *sim_finish(void)
{
	while (world.live) {
		const char *fault = "the job has not ended";

		sim_until(sim_now + LOOK_NS);
		if (sim_now < world.calm_from)
			continue;
		if (world.lingering && check_settled())
			fault = check_settled();
		else if (world.lingering)
			release_root();
		if (world.live && sim_now > world.calm_from + patience())
			sim_fail("long after the last fault, %s", fault);
	}
	if (!world.outcome.took)
		sim_fail("every node has ended, and none had the answer");
	if (world.plan.bounded)
		check_bounds();
	return &world.outcome;
}

bool sim_try(const struct plan *plan, struct outcome *outcome)
{
	struct outcome *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;
	pid_t pid;

	fflush(NULL);
	if (shared == MAP_FAILED || (pid = fork()) < 0)
		sim_fail("cannot start a run: %m");
	if (!pid) {
		sim_start(plan);
		*shared = *sim_finish();
		fflush(NULL);
		_exit(0);
	}
	if (waitpid(pid, &status, 0) < 0)
		sim_fail("cannot wait for a run: %m");
	if (WIFSIGNALED(status))
		fprintf(stderr, "sim: the run crashed: %s\n", strsignal(WTERMSIG(status)));
	*outcome = *shared;
	munmap(shared, sizeof(*shared));
	return !status;
}
