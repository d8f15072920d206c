/* SPDX-License-Identifier: MIT */
/* The options of `filch run`. Each is an environment variable, read here and nowhere else. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include "base/base.h"

#define WORKERS_MAX 1024

struct path_list {
	char **paths;
	size_t count;
};

struct options {
	unsigned int workers; /* never 0: the default is the cores that we may use */
	unsigned int cores; /* what the affinity mask and the cgroup allow */
	const char *job; /* NULL without a job folder */
	const char *pool; /* NULL for anonymous shared memory */
	bool fresh;
	bool stats;
	double overhead; /* a fraction: 0.01 by default */
	struct path_list inputs, outputs;
};

/* Fill @opt from the environment. Returns 0, or EX_USAGE after one line that names the value. */
int options_read(struct options *opt);

#endif
