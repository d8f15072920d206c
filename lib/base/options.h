/* SPDX-License-Identifier: MIT */
/* The options of `filch run`. Each is an environment variable, read here and nowhere else. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include "base/store_spec.h"

#define WORKERS_MAX 1024

enum orphans {
	ORPHANS_INHERIT,
	ORPHANS_SALVAGE
};

struct path_list {
	char **paths;
	size_t count;
};

/* Paths are absolute, and mean what they meant before main could change folder. */
struct options {
	unsigned int workers; /* never 0: the default is the cores that we may use */
	unsigned int cores;   /* what the affinity mask and the cgroup allow */
	const char *job;      /* NULL without a job folder */
	const char *pool;     /* NULL for anonymous shared memory */
	bool fresh;
	bool stats;
	double overhead; /* a fraction: 0.01 by default */
	struct path_list inputs, outputs;
	bool keep_going, serial, verify, accept_build;
	bool replay;			       /* set by `filch replay` */
	struct path_list redo;		       /* names of tasks */
	uint64_t task_limit_ns, time_limit_ns; /* 0 for none */
	int stop_signal;		       /* 0 for none */
	uint64_t blob_memory; /* never 0: the default is half of the memory that we may use */
	bool cluster;	      /* one was asked for, or a scheduler started several of us */
	const char *listen, *join, *secret; /* NULL if not given; join is a folder if absolute */
	const char *stdout_file;	    /* NULL for the lead's own standard output */
	unsigned int orphans;		    /* enum orphans */
	uint64_t lease_ns, join_wait_ns;    /* never 0 */

	struct store_list stores; /* their paths are unchecked: see store_spec_check() */
	double reliability;	  /* 0 if none was asked for: see RELIABILITY_DEFAULT */
};

/* Fill @opt from the environment. Returns 0, or EX_USAGE after one line that names the value. */
int options_read(struct options *opt);

/* The same for the stores and the reliability alone, which then need no job. */
int options_read_stores(struct options *opt);

enum option_kind {
	OPTION_FLAG,
	OPTION_COUNT,
	OPTION_PERCENT,
	OPTION_PATH,
	OPTION_PATHS,
	OPTION_NAMES,
	OPTION_STORES,
	OPTION_RELIABILITY,
	OPTION_TIME,
	OPTION_SIZE,
	OPTION_SIGNAL,
	OPTION_ADDRESS,
	OPTION_PLACE, /* an address with its port, or a folder */
	OPTION_ORPHANS
};

struct option_spec {
	const char *name, *variable;
	char letter; /* 0 for none */
	enum option_kind kind;
	size_t offset;	       /* in struct options */
	unsigned int most;     /* of an OPTION_COUNT */
	bool inherited;	       /* by the programs that this one starts */
	const char *needs_job; /* why, if the option is refused without --job */
	bool or_join;	       /* --join will do for that: the other nodes keep the work */
	bool or_cluster;       /* any node of a cluster may have it */
	const char *value_name, *help;
};

/* Ends with an entry that has no name. */
extern const struct option_spec option_specs[];

/*
 * Take @value, typed after the option (NULL for a flag), over the environment's; lists grow.
 * Returns as options_read(), which will see it.
 */
int options_give(const struct option_spec *spec, const char *value);

/* After options_read(): put all options in the environment, for a program to be executed. */
void options_export(const struct options *opt);

/* Have the program to be executed replay the job at @job, an absolute path. */
void options_export_replay(const char *job);

/* What the environment says, unchecked. These work before main, after priority 101. */
const char *options_job_named(void); /* the folder of --job, or else of --join, or NULL */
bool options_cluster_named(void);
const char *options_stdout_named(void); /* as it was spelt, or NULL */

/* The cores that the affinity mask and the cgroups' quotas allow. */
unsigned int cores_allowed(void);

/* Our part of those, when a launcher has started several of us on this machine. */
unsigned int cores_of_rank(void);

/* The quota alone, or 0 for none, from files like /proc/self/cgroup and mountinfo. */
unsigned int cores_in_quota(const char *cgroups, const char *mounts);

/* The least of the machine's memory and the cgroups' limits, in bytes. */
uint64_t memory_allowed(void);

/*
 * How many processes the kernel has killed for lack of memory so far: in our cgroup, or on the
 * machine where the cgroup does not tell.
 */
uint64_t oom_kills(void);

/* The same two from files like /proc/self/cgroup, mountinfo and /proc/vmstat; 0 for no limit. */
uint64_t memory_in_limit(const char *cgroups, const char *mounts);
uint64_t oom_kills_in(const char *cgroups, const char *mounts, const char *vmstat);

#endif
