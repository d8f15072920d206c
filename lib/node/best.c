// SPDX-License-Identifier: MIT
/*
 * Shared best values. A task posts its solution before it lowers the value that others prune
 * by, and every result names the values that it may have seen: so no result outlives the
 * solution that it relied on.
 */
#include <filch/long.h>
#include <filch/search.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/node.h"
#include "pool/pool.h"
#include "recovery/table.h"
#include "sched/sched.h"

_Static_assert(BESTS_MAX * sizeof(struct bound) <= STAMP_MAX, "every bound fits a result");

static struct known_best {
	struct filch__best *best;
	struct id name, row; /* each run has a row of its own */
	void *solution;	     /* main's copy, or NULL */
} bests[BESTS_MAX];

static unsigned int nr_bests;
static _Atomic double *values;
static struct id anchor;

static double nothing(const struct filch__best *best)
{
	return best->sign * (double)INFINITY;
}

static double rank_of(const struct filch__best *best, double value)
{
	return -best->sign * value;
}

static unsigned int index_of(const struct filch__best *best)
{
	return (unsigned int)(best->value - (const double *)values);
}

EXPORT void filch__register_best(struct filch__best *best)
{
	char *name = xformat("%s %s %u %d", best->name, best->type, best->size, best->sign);
	struct known_best known = { .best = best, .name = id_of(name, strlen(name)) };

	free(name);
	if (!values)
		values = pool_spill(BESTS_MAX * sizeof(*values));
	if (!values || nr_bests == BESTS_MAX)
		_exit(refuse(EX_SOFTWARE, "no room for %s: a program has at most %d best values",
			     best->name, BESTS_MAX));
	/* Those of two files may share a name. */
	for (unsigned int i = 0; i < nr_bests; i++)
		known.name.lo += id_equal(bests[i].name, known.name);
	values[nr_bests] = nothing(best);
	best->value = (const double *)&values[nr_bests];
	bests[nr_bests++] = known;
}

static bool improve(const struct filch__best *best, double value)
{
	double old = values[index_of(best)];

	while (rank_of(best, value) > rank_of(best, old))
		if (atomic_compare_exchange_weak(&values[index_of(best)], &old, value))
			return true;
	return false;
}

static struct fact_result *fact_of(const struct known_best *known, double value,
				   const void *solution)
{
	struct fact_result *fact =
		fact_make(FACT_BEST, known->row, anchor, solution, known->best->size);

	fact->rank = rank_of(known->best, value);
	/* Until the run ends, any task may have had a part in it. */
	fact->uses = (struct id){ UINT64_MAX, UINT64_MAX };
	return fact;
}

static void keep(struct known_best *known, const void *solution)
{
	free(known->solution);
	known->solution = solution ? xmemdup(solution, known->best->size) : NULL;
}

EXPORT int filch__offer(struct filch__best *best, double value, const void *solution)
{
	struct known_best *known = &bests[index_of(best)];
	struct fact_result *fact;

	if (in_worker()) {
		fact = fact_of(known, value, solution);
		worker_send(&fact->head);
		free(fact);
	} else {
		keep(known, solution);
	}
	return improve(best, value);
}

static struct known_best *in_main(struct filch__best *best, const char *call)
{
	if (in_worker())
		filch_fail("%s is for main; a task has filch_best(%s)", call, best->name);
	return &bests[index_of(best)];
}

EXPORT int filch__solution(struct filch__best *best, void *solution)
{
	const struct known_best *known = in_main(best, "filch_solution");

	if (known->solution)
		memcpy(solution, known->solution, best->size);
	return !!known->solution;
}

EXPORT void filch__forget(struct filch__best *best)
{
	keep(in_main(best, "filch_forget"), NULL);
	values[index_of(best)] = nothing(best);
}

struct id best_state(void)
{
	struct id state = { 0 };

	for (unsigned int i = 0; i < nr_bests; i++) {
		double value = values[i];

		if (bests[i].solution)
			state = id_derive(id_derive(state, &bests[i].name, sizeof(struct id)),
					  &value, sizeof(value));
	}
	return state;
}

bool best_owns(struct id row)
{
	for (unsigned int i = 0; i < nr_bests; i++)
		if (id_equal(bests[i].row, row))
			return true;
	return false;
}

void best_begin(const struct fact_task *root)
{
	anchor = root->parent;
	for (struct known_best *known = bests; known < bests + nr_bests; known++) {
		known->row = id_derive(root->id, &known->name, sizeof(known->name));
		if (known->solution) {
			struct fact_result *fact =
				fact_of(known, *known->best->value, known->solution);

			table_add(&fact->head);
			free(fact);
		}
	}
	best_learn();
}

void best_learn(void)
{
	for (struct known_best *known = bests; node.root && known < bests + nr_bests; known++) {
		const struct fact_result *stored = row_value(table_find(known->row));

		if (stored)
			improve(known->best, rank_of(known->best, stored->rank));
	}
}

void best_drop_rows(void)
{
	for (struct known_best *known = bests; known < bests + nr_bests; known++) {
		if (table_find(known->row))
			table_drop(table_find(known->row));
		values[known - bests] = nothing(known->best);
	}
}

void best_stamp(struct fact_result *fact)
{
	for (const struct known_best *known = bests; known < bests + nr_bests; known++) {
		struct bound bound = { known->row, rank_of(known->best, values[known - bests]) };

		if (bound.rank == -(double)INFINITY)
			continue;
		memcpy((char *)fact + fact->head.size, &bound, sizeof(bound));
		fact->head.size += sizeof(bound);
		fact->nr_bounds++;
	}
}

void best_end(const struct fact_result *root)
{
	for (struct known_best *known = bests; known < bests + nr_bests; known++) {
		struct row *row = table_find(known->row);
		struct fact_result *fact;

		if (!row_value(row))
			continue;
		fact = xmemdup(row->fact, row->fact->size);
		/* The table has the last word: a worker may have died between its two steps. */
		values[known - bests] = rank_of(known->best, fact->rank);
		keep(known, fact->value);
		holds_take(&main_holds, fact->value, value_size(fact), (struct id){ 0 });
		if (root && !id_equal(fact->uses, root->uses)) {
			fact->uses = root->uses;
			table_drop(row);
			table_add(&fact->head);
		}
		free(fact);
	}
}
