// SPDX-License-Identifier: MIT
#include <sched.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/options.h"

/* The most that Linux can be built for. */
#define CPUS_MAX 8192

static void take_quota(const char *folder, bool v2, void *data)
{
	uint64_t *cores = data;
	long long quota, period;

	if (v2) {
		quota = cgroup_numbers(folder, "cpu.max", &period);
	} else {
		quota = cgroup_numbers(folder, "cpu.cfs_quota_us", NULL);
		period = cgroup_numbers(folder, "cpu.cfs_period_us", NULL);
	}
	if (quota > 0 && period > 0 && quota / period < CPUS_MAX)
		*cores = tighter(*cores, (uint64_t)((quota + period - 1) / period));
}

unsigned int cores_in_quota(const char *cgroups, const char *mounts)
{
	uint64_t cores = 0;

	cgroup_walk(&(struct cgroup_walk){ cgroups, mounts, "cpu", take_quota, &cores });
	return (unsigned int)cores;
}

unsigned int cores_allowed(void)
{
	cpu_set_t mask[CPUS_MAX / CPU_SETSIZE];
	long cores = sched_getaffinity(0, sizeof(mask), mask) ? sysconf(_SC_NPROCESSORS_ONLN) :
								CPU_COUNT_S(sizeof(mask), mask);

	return (unsigned int)tighter(cores > 0 ? (uint64_t)cores : 1,
				     cores_in_quota(OWN_CGROUPS, OWN_MOUNTS));
}
