/* SPDX-License-Identifier: MIT */
/* A node in a guest that searches the tree T1 with progs/uts, as seen from outside. */
#ifndef TESTS_MODULE_SEARCH_H
#define TESTS_MODULE_SEARCH_H

#include "harness/nodes.h"
#include "module/parts/beats.h"
#include "module/parts/device.h"

#define SEARCH_WORKERS 2
/* As published with the benchmark. */
#define SEARCH_COUNT "nodes 4130071, leaves 3305118, depth 10\n"

/* An emulator on a busy host can stand still for a long time. */
#define WAIT_LONG(cond) WAIT_WITHIN(120 * SEC, cond)

struct search {
	struct prog *node;
	struct beats *beats;
};

/* `filch run` with these @options. It returns when there is a worker. */
struct search search_start(const char *const options[]);

/* One of two guests' nodes, of which @first listens on @port. @lease may be NULL. */
struct search search_in_pair(int guest, int first, int port, const char *lease);

unsigned int search_said(struct search search, const char *text);

/* Wait until it is seen to be searching. */
void search_await_work(struct search search);

/* Check that no worker has beaten since a fence that came after its birth. */
void search_check_fences(struct search search);

#endif
