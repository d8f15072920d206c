/* SPDX-License-Identifier: MIT */
/* The control groups that this process is in, of version 1 and of version 2. */
#ifndef BASE_CGROUP_H
#define BASE_CGROUP_H

#include "base/base.h"

#define OWN_CGROUPS "/proc/self/cgroup"
#define OWN_MOUNTS "/proc/self/mountinfo"

struct cgroup_walk {
	const char *cgroups, *mounts; /* files like the two above */
	const char *controller;
	void (*visit)(const char *folder, bool v2, void *data);
	void *data;
};

/* In each hierarchy that may have the controller, visit our group and then its ancestors. */
void cgroup_walk(const struct cgroup_walk *walk);

/* The first two numbers in a file. What is missing, or is "max", gives 0. @second may be NULL. */
long long cgroup_numbers(const char *folder, const char *name, long long *second);

/* The smaller of two limits, where 0 is none. */
static inline uint64_t tighter(uint64_t a, uint64_t b)
{
	return !a || (b && b < a) ? b : a;
}

#endif
