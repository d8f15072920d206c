// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/options.h"
#include "base/path.h"

#define KILLS "oom_kill "

static void take_limit(const char *folder, bool v2, void *data)
{
	long long limit = cgroup_numbers(folder, v2 ? "memory.max" : "memory.limit_in_bytes", NULL);
	uint64_t *bytes = data;

	if (limit > 0)
		*bytes = tighter(*bytes, (uint64_t)limit);
}

uint64_t memory_in_limit(const char *cgroups, const char *mounts)
{
	uint64_t bytes = 0;

	cgroup_walk(&(struct cgroup_walk){ cgroups, mounts, "memory", take_limit, &bytes });
	return bytes;
}

uint64_t memory_allowed(void)
{
	return tighter((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
		       memory_in_limit(OWN_CGROUPS, OWN_MOUNTS));
}

/* -1 if the file does not tell. */
static long long kills_listed(const char *path)
{
	FILE *file = fopen(path, "re");
	long long kills = -1;
	char line[128];

	if (!file)
		return -1;
	while (kills < 0 && fgets(line, sizeof(line), file))
		if (!strncmp(line, KILLS, strlen(KILLS)))
			kills = strtoll(line + strlen(KILLS), NULL, 10);
	fclose(file);
	return kills;
}

/* The nearest group that has the controller is the one that we are charged to. */
static void take_kills(const char *folder, bool v2, void *data)
{
	long long *kills = data;
	char path[PATH_MAX];

	if (*kills < 0 && path_join(path, folder, v2 ? "memory.events" : "memory.oom_control"))
		*kills = kills_listed(path);
}

uint64_t oom_kills_in(const char *cgroups, const char *mounts, const char *vmstat)
{
	long long kills = -1;

	cgroup_walk(&(struct cgroup_walk){ cgroups, mounts, "memory", take_kills, &kills });
	if (kills < 0)
		kills = kills_listed(vmstat);
	return kills < 0 ? 0 : (uint64_t)kills;
}

uint64_t oom_kills(void)
{
	return oom_kills_in(OWN_CGROUPS, OWN_MOUNTS, "/proc/vmstat");
}
