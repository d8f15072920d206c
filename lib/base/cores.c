// SPDX-License-Identifier: MIT
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/options.h"
#include "base/ranks.h"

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

/* What we could use if the launcher had not bound us: the kernel cuts a mask to the cpuset. */
static unsigned int cores_unbound(void)
{
	cpu_set_t bound[CPUS_MAX / CPU_SETSIZE], all[CPUS_MAX / CPU_SETSIZE];
	unsigned int cores;

	memset(all, 0xff, sizeof(all));
	if (sched_getaffinity(0, sizeof(bound), bound) || sched_setaffinity(0, sizeof(all), all))
		return cores_allowed();
	cores = cores_allowed();
	sched_setaffinity(0, sizeof(bound), bound);
	return cores;
}

unsigned int cores_of_rank(void)
{
	uint64_t share;

	if (ranks()->here == 1)
		return cores_allowed();
	share = tighter(cores_unbound(), ranks()->cores) / ranks()->here;
	return (unsigned int)tighter(cores_allowed(), share ?: 1);
}
