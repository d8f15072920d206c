/* SPDX-License-Identifier: MIT */
/*
 * A cluster of real processes. A node is a struct prog, and so a process group of its own:
 *
 *	struct nodes all = { .argv = ARGV(built("examples/fib"), "40"), .workers = 2 };
 *
 *	nodes_add(&all, 3);
 *	node_kill(all.at[0]);
 *	CHECK_NODES_PRINT(&all, "102334155\n");
 *
 * Nodes get in one at a time, so at[] is in the order of age: the first that lives is the broker
 * and the lead. A program must outlast the joining, as by waiting for a flag.
 */
#ifndef TESTS_HARNESS_NODES_H
#define TESTS_HARNESS_NODES_H

#include "harness/jobs.h"

#define NODES_MAX 64
#define NODE_LEASE_NS SEC
#define NODE_SECRET "test.secret"

enum folders {
	ONE_FOLDER,  /* JOB, through which the nodes find each other */
	OWN_FOLDERS, /* node_folder(); they join by address, with NODE_SECRET */
	NO_FOLDERS
};

struct nodes {
	/* These can change between one node and the next. Only @argv must be set. */
	const char *const *argv;
	const char *const *options; /* of `filch run`, after --stats and --lease */
	int workers;		    /* 0 is 1 */
	enum folders folders;
	const char *host;      /* to listen on; NULL is loopback */
	void (*prepare)(void); /* as for prog_startv() */

	size_t count;
	struct prog *at[NODES_MAX];
};

/* Start a node: one that joins if any other is running, and else a founder. */
struct prog *node_launch(struct nodes *all);

/* The same, @count times, waiting each time until the node is in. Returns the last. */
struct prog *nodes_add(struct nodes *all, size_t count);

/* Its ADDR:PORT. It waits until the node is in. */
char *node_address(struct prog *node);

/* The job folder of at[@index], or NULL. */
const char *node_folder(const struct nodes *all, size_t index);

/* The node that a live process belongs to. For a task, take the pid from marker(). */
struct prog *node_of(const struct nodes *all, pid_t pid);

/* Its live processes of this name: filch-worker, filch-agent, filch-lease or filch-output. */
struct pids node_pids(const struct prog *node, const char *name);

/* One of them. It waits until there is one. */
pid_t node_pid(const struct prog *node, const char *name);

/* These act on all processes of a node, and return when it has taken effect. */
void node_freeze(struct prog *node);
void node_thaw(struct prog *node);
void node_kill(struct prog *node);

/* Kill so that none of them sees another die. */
#define nodes_kill(...) nodes_killv((struct prog *const[]){ __VA_ARGS__, NULL })
void nodes_killv(struct prog *const victims[]);

/* How often the nodes have said @text on standard error so far. */
unsigned int nodes_said(struct nodes *all, const char *text);

#define SAID_LOST " is lost; going on"
#define SAID_FENCED "have gone on without this one"

/*
 * Wait for each node that has not been waited for or killed, and check its status. Then check that
 * no node has left a process behind.
 */
#define CHECK_NODES_EXIT(all, want) nodes_exit(HERE, all, want)
void nodes_exit(const char *file, int line, struct nodes *all, int want);

/*
 * The same with status 0, and the whole output is @text: in `filch output` if there is one folder,
 * and else on the standard output of some node.
 */
#define CHECK_NODES_PRINT(all, text) nodes_print(HERE, all, text)
void nodes_print(const char *file, int line, struct nodes *all, const char *text);

/* The cluster's line of --stats. stats_of() reads the other. */
struct node_stats {
	long borrowed, lent, twins, inherited, salvaged, relayed, lost, fences, frames, blob_bytes;
};

struct node_stats node_stats(const struct prog *node);

/* The sum over the nodes that have exited by themselves. */
struct node_stats nodes_stats(const struct nodes *all);

#endif
