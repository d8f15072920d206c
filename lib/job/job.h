/* SPDX-License-Identifier: MIT */
/*
 * job/ owns the job folder apart from its segments: whose it is, who holds it,
 * which files the results depend on, and the status that others read. It calls
 * base/, store/ and pool/. A process runs one job, so the state is the folder's own.
 */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <sys/types.h>

#include "base/id.h"
#include "base/options.h"

#define JOB_MANIFEST "job.json"
#define JOB_STATUS "status.json"

#define JOB_FORMER_MAX 4

struct json_t;
struct site;

/* The same in all nodes of one start. Only a manifest that may go to a store has it. */
struct job_lineage {
	uint64_t generation;		 /* rises with each start */
	uint64_t former[JOB_FORMER_MAX]; /* keys of the jobs that --fresh has ended, newest first */
};

struct job {
	const char *path; /* for messages; relative to the folder where the process started */
	int dir;	  /* the folder; segments live in it */
	uint64_t key;	  /* random, fixed at the first start: salts the store's checksums */
	bool resumed;	  /* an earlier start left its manifest here */
	bool rebuilt;	  /* that start was of another build, which has been accepted */
	struct job_lineage lineage;
};

/* What the options name, and what the folder remembers. */
struct job_keeping {
	struct store_list stores;
	double reliability;
	const struct site *pool; /* NULL without one on DAX */
};

/* After job_open(). */
struct job_keeping job_keeping(void);

/* Whether it has said that the store at @path cannot be used. */
bool job_reported(const char *path);

/* Have job_open() call @open_pool, which returns as it does, once the folder is locked. */
void job_on_locked(int (*open_pool)(void));

/*
 * Create or reopen the folder @opt->job for this process, and lock it. Returns 0, or an
 * exit status after saying why; the folder is then as it was. A child of fork() does not hold
 * the lock. One of a bare clone(), as the agent is, does for as long as it keeps job->dir open.
 * With @opt->replay the job must exist, any build will do, and no call here alters the folder.
 */
int job_open(struct job *job, const struct options *opt);

/*
 * Lock the folder at @path for job_open() if that takes no waiting, and if no node holds an annex;
 * locks that linger there may be @overlooked. Returns as job_open(), and *@got tells the rest.
 */
int job_claim(const char *path, bool overlooked, bool *got);

/* A job that exists already, in a cluster or in a folder that we cannot have. */
struct job_guest {
	uint64_t key;
	struct job_lineage lineage;
	struct json_t *tasks;
	/* Whether results that were stored under @older tasks can be judged by the others. */
	bool (*descends)(const struct json_t *tasks, const struct json_t *older);
	const char *top; /* if the folder is an annex: of which */
	bool stands_in;	 /* for the holder of top, and so needs all the stores there */
};

/*
 * As job_open(), for a folder that is new or else must be of @guest's job. A node of a cluster may
 * call either without @opt->job: it gets a manifest for its replicas, and job->dir is -1.
 */
int job_open_as(struct job *job, const struct options *opt, const struct job_guest *guest);

/* For a node of a cluster: watch the inputs from now on, before or without a folder. */
void job_watch(const struct options *opt);

/* Notice the inputs that no call shows: standard input, and libraries that were loaded late. */
void job_look_around(void);

/* The store of another node that job_open() has found in the folder, and whose inputs it has. */
struct job_store {
	char *path;	   /* absolute */
	const char *annex; /* its name below the job folder, or NULL if it is not ours to remove */
	struct json_t *tasks; /* NULL if it is not this job's */
};

const struct job_store *job_stores(size_t *count);

/* The same for an area of a site. Those of one site follow each other. */
struct job_area {
	const struct site *site;
	uint64_t id;
	struct json_t *tasks; /* NULL if it has no manifest to vouch for its facts */
	bool live;	      /* its writer is */
};

const struct job_area *job_areas(size_t *count);

/*
 * After loading, when no store can be refused any more: make sure that the folder remembers them.
 * Returns 0, or an exit status after saying why.
 */
int job_remember(void);

/* Right after job_open(), for a start that is refused after all: remove what that call made. */
void job_withdraw(const struct job *job);

/* The manifest's "tasks", which are the caller's to define, or NULL. */
const struct json_t *job_tasks(void);

/*
 * Replace them, taking @tasks over. If @at_once, the manifest is durable before this returns.
 * Returns 0, or an exit status after saying why.
 */
int job_set_tasks(struct json_t *tasks, bool at_once);

/* In a process forked from the driver that is not the agent: let go of the folder. */
void job_detach(struct job *job);

/*
 * The manifest's text, to be freed, if it changed since the last call, else NULL. It must
 * be durable before any fact that is learnt after this call.
 */
char *job_manifest_update(void);

/*
 * In a worker: pass each file that the program is first seen to use to @send, as a note of
 * at most INPUT_NOTE_MAX bytes. The driver hands the notes to inputs_note().
 */
#define INPUT_NOTE_MAX (8 * KIB)
void inputs_forward(void (*send)(const void *note, size_t size));
void inputs_note(const void *note, size_t size);

/* In a worker, before it reports a fact: notice if stdio has read standard input. Cheap. */
void inputs_poll(void);

/* Between these two, files that this thread opens are the runtime's own. They nest. */
void inputs_pause(void);
void inputs_resume(void);

enum job_state {
	JOB_RUNNING,
	JOB_STOPPED,
	JOB_FAILED,
	JOB_FINISHED
};

/* Counted since this start of the program. */
struct job_counts {
	uint64_t steals, facts, bytes_stored, failures;
	uint64_t reused, reused_ns, redone_ns;
};

struct worker_status {
	pid_t pid;
	unsigned int incarnation;
	bool master;
};

struct member_status {
	uint64_t start; /* random, and the same in all nodes of one cluster */
	uint64_t id;
	char address[64];
	bool lead;
	pid_t lease_agent;
};

/* A store that has a replica of this node's facts, or has been lost. */
struct store_status {
	const char *name, *role;
	bool whole;
	pid_t agent; /* not above 0 unless it is on this node */
};

struct job_status {
	const struct member_status *member; /* NULL outside a cluster */
	enum job_state state;
	pid_t driver, agent;
	bool protected;
	bool has_module;
	struct job_counts counts;
	unsigned int nr_workers; /* 0 between two runs */
	const struct worker_status *workers;
	const struct store_status *stores;
	size_t nr_stores;
	double reliability; /* that they give now */
};

/* The text of JOB_STATUS, to be freed. */
char *job_status_text(const struct job_status *status);

/* This machine's name, as job folders record it. */
const char *job_host(void);

/* The word for @state in JOB_STATUS. */
const char *job_state_name(enum job_state state);

#endif
