/* SPDX-License-Identifier: MIT */
/* The benchmark measures whole programs from outside, and checks every answer that it times. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "harness/jobs.h"

/* One line of the table. @beside is whatever puts the figure in context. */
void report(const char *measure, const char *figure, const char *target, bool met,
	    const char *beside);

/* Sorts @times. */
uint64_t median_of(uint64_t *times, size_t count);

/* Start @argv under `filch run`, with a new job folder. */
struct prog *start_afresh(int workers, const char *const argv[]);

void row_fib(void);
void row_queens(void);
void row_t1l(void);
void row_t3l(void);
void row_kill(void);
void row_launch(void);
void row_memory(void);
void row_idle(void);
void row_size(void);
void row_reduce(void);
void row_checkpoint(void);
void row_heat(void);
void row_blob(void);
void row_sort(void);
void row_steal(void);
void row_nodes(void);
void row_node_kill(void);
void row_orphans(void);
void row_join(void);
void row_transfer(void);
void row_module(void);
void row_sim(void);
void row_facts(void);
void row_bulk(void);
void row_replicas(void);
void row_shadows(void);

#endif
