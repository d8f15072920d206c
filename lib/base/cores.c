// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/options.h"
#include "base/path.h"

/* The most that Linux can be built for. */
#define CPUS_MAX 8192

/* Our group in the hierarchy of version 1 that has the cpu controller, and in version 2. */
struct groups {
	char *v1, *v2;
};

/* The smaller of two limits, where 0 is none. */
static unsigned int tighter(unsigned int a, unsigned int b)
{
	return !a || (b && b < a) ? b : a;
}

static bool lists_cpu(char *words)
{
	while (words)
		if (!strcmp(strsep(&words, ","), "cpu"))
			return true;
	return false;
}

/* The first two numbers in a file. What is missing, or is "max", leaves its place as it was. */
static void read_numbers(const char *folder, const char *name, long long *first, long long *second)
{
	char path[PATH_MAX], text[64] = "", *end;
	int fd = path_join(path, folder, name) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0) {
		*first = strtoll(text, &end, 10);
		if (second)
			*second = strtoll(end, NULL, 10);
	}
	close(fd);
}

static unsigned int quota_of(const char *folder, bool v2)
{
	long long quota = 0, period = 0;

	if (v2) {
		read_numbers(folder, "cpu.max", &quota, &period);
	} else {
		read_numbers(folder, "cpu.cfs_quota_us", &quota, NULL);
		read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
	}
	if (quota <= 0 || period <= 0 || quota / period >= CPUS_MAX)
		return 0;
	return (unsigned int)((quota + period - 1) / period);
}

/* The tightest quota from @group up to @root, the group that is mounted at @point. */
static unsigned int quota_above(const char *group, const char *root, const char *point, bool v2)
{
	const char *rest = group ? path_beneath(group, root) : NULL;
	unsigned int cores = 0;
	char folder[PATH_MAX];

	if (!rest || !path_join(folder, point, rest))
		return 0;
	while (*folder && path_beneath(folder, point)) {
		cores = tighter(cores, quota_of(folder, v2));
		*strrchr(folder, '/') = '\0';
	}
	return cores;
}

/* The next field of a line of mountinfo, where blanks and backslashes are in octal. */
static char *next_field(char **line)
{
	char *field = *line ? strsep(line, " \n") : NULL, *to = field;

	for (const char *from = field; from && *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	if (to)
		*to = '\0';
	return field;
}

static unsigned int quota_of_mount(char *line, const struct groups *groups)
{
	char *tail = strstr(line, " - cgroup"), *root = NULL, *point, *type;

	if (!tail)
		return 0;
	*tail = '\0';
	tail += strlen(" - ");
	for (int i = 0; i < 4; i++)
		root = next_field(&line);
	point = next_field(&line);
	type = next_field(&tail);
	next_field(&tail);
	if (!point)
		return 0;
	if (!strcmp(type, "cgroup2"))
		return quota_above(groups->v2, root, point, true);
	return lists_cpu(next_field(&tail)) ? quota_above(groups->v1, root, point, false) : 0;
}

static void note_group(char *line, struct groups *groups)
{
	char *controllers, **group;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line)
		return;
	group = !*controllers ? &groups->v2 : lists_cpu(controllers) ? &groups->v1 : NULL;
	if (group && !*group)
		*group = xformat("%s", strsep(&line, "\n"));
}

unsigned int cores_in_quota(const char *cgroups, const char *mounts)
{
	FILE *file = fopen(cgroups, "re");
	struct groups groups = { 0 };
	unsigned int cores = 0;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return 0;
	while (getline(&line, &size, file) > 0)
		note_group(line, &groups);
	fclose(file);
	file = fopen(mounts, "re");
	if (file) {
		while (getline(&line, &size, file) > 0)
			cores = tighter(cores, quota_of_mount(line, &groups));
		fclose(file);
	}
	free(line);
	free(groups.v1);
	free(groups.v2);
	return cores;
}

unsigned int cores_allowed(void)
{
	cpu_set_t mask[CPUS_MAX / CPU_SETSIZE];
	long cores = sched_getaffinity(0, sizeof(mask), mask) ? sysconf(_SC_NPROCESSORS_ONLN) :
								CPU_COUNT_S(sizeof(mask), mask);

	return tighter(cores > 0 ? (unsigned int)cores : 1,
		       cores_in_quota("/proc/self/cgroup", "/proc/self/mountinfo"));
}
