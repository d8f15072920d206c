// SPDX-License-Identifier: MIT
#include "base/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/id.h"

/* Names the launch whose rank a filch program has taken. A new launch under it is not affected. */
#define MARK "FILCH_LAUNCH"
#define RANKS_MAX 1000000

/* An mpirun may start its daemons with srun, whose variables then count those: srun comes last. */
static const struct launcher {
	const char *all, *here, *own, *cores;
	const char *names[2]; /* of a launch; without the first, it cannot be told from others */
} launchers[] = {
	{ "OMPI_COMM_WORLD_SIZE",
	  "OMPI_COMM_WORLD_LOCAL_SIZE",
	  "OMPI_COMM_WORLD_RANK",
	  NULL,
	  { "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports" } },
	{ "PMI_SIZE", "MPI_LOCALNRANKS", "PMI_RANK", NULL, { "SLURM_STEP_ID" } },
	{ "SLURM_STEP_NUM_TASKS", NULL, "SLURM_PROCID", "SLURM_CPUS_ON_NODE", { "SLURM_STEP_ID" } },
};

static struct ranks found;
static bool marked;

static unsigned int number_in(const char *variable)
{
	const char *text = variable ? getenv(variable) : NULL;
	unsigned long value = text ? strtoul(text, NULL, 10) : 0;

	return value <= RANKS_MAX ? (unsigned int)value : 0;
}

/* "2(x3),1" is two tasks on each of three machines, and one on the fourth. */
static unsigned int slurm_tasks_here(void)
{
	char *text = getenv("SLURM_STEP_TASKS_PER_NODE");
	unsigned long before = number_in("SLURM_NODEID");

	for (; text; text = strchr(text, ','), text += text ? 1 : 0) {
		unsigned long tasks = strtoul(text, &text, 10);
		unsigned long machines = strncmp(text, "(x", 2) ? 1 : strtoul(text + 2, NULL, 10);

		if (before < machines)
			return tasks <= RANKS_MAX ? (unsigned int)tasks : 0;
		before -= machines;
	}
	return 0;
}

static uint64_t name_launch(const struct launcher *by)
{
	const char *names[] = { "SLURM_JOB_ID", "SLURM_RESTART_COUNT", by->all, by->names[0],
				by->names[1] };
	uint64_t sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names) && names[i]; i++) {
		const char *text = getenv(names[i]) ?: "";

		sum = checksum(text, strlen(text) + 1, sum);
	}
	return sum | 1;
}

static void find(void)
{
	const struct launcher *by = launchers, *end = by + ARRAY_SIZE(launchers);
	const char *taken = getenv(MARK);
	char mark[sizeof("0123456789abcdef")];

	found = (struct ranks){ .all = 1, .here = 1 };
	while (by < end && !number_in(by->all))
		by++;
	if (by == end)
		return;
	snprintf(mark, sizeof(mark), "%016" PRIx64, name_launch(by));
	if (taken && !strcmp(taken, mark))
		return;
	found.all = number_in(by->all);
	found.here = MIN(found.all, number_in(by->here) ?: slurm_tasks_here() ?: 1);
	found.own = number_in(by->own);
	found.cores = number_in(by->cores);
	found.launch = getenv(by->names[0]) ? name_launch(by) : 0;
	found.allocation = strtoull(getenv("SLURM_JOB_ID") ?: "", NULL, 10);
	marked = found.all > 1 && !setenv(MARK, mark, 1);
}

const struct ranks *ranks(void)
{
	if (!found.all)
		find();
	return &found;
}

void ranks_pass_on(void)
{
	if (marked)
		unsetenv(MARK);
}
