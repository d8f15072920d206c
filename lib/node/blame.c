// SPDX-License-Identifier: MIT
/* Whose fault a worker's death was. The dead worker's deque is still in the pool. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "node/node.h"
#include "pool/pool.h"
#include "recovery/table.h"
#include "sched/kin.h"

#define CRASHES_MAX 3
/* A kill is nobody's fault, but a task that draws this many will not finish either. */
#define KILLS_MAX 1000
#define CALLS_SHOWN 40
#define DEPTH_MAX (16 * MIB)

struct trail {
	struct report report;
	bool quick;	  /* the culprit is the first call, or somewhere below it */
	struct id *calls; /* the running task, then its ancestors */
	size_t depth;
	char *shown[CALLS_SHOWN];
};

/* By the names and arguments from the root down, which do not depend on who stole what. */
struct record {
	unsigned int crashes, quick_crashes, kills;
};

static struct idmap records;

static void add_call(struct trail *trail, const struct filch__task *task, const void *args)
{
	void *copy = aligned_alloc(FILCH__ALIGN_MAX, ALIGN_UP(task->args_size, FILCH__ALIGN_MAX));

	if (!copy)
		return;
	memcpy(copy, args, task->args_size);
	if (!(trail->depth & (trail->depth + 1)))
		trail->calls = xrealloc(trail->calls, (2 * trail->depth + 1) * sizeof(struct id));
	if (trail->depth < CALLS_SHOWN)
		trail->shown[trail->depth] = task_describe(task, copy);
	trail->calls[trail->depth++] = task_call_id(task, copy);
	free(copy);
}

static bool readable(struct filch__slot *slot)
{
	return (uintptr_t)slot % FILCH__SLOT_ALIGN == 0 && pool_holds(slot, sizeof(*slot)) &&
	       task_exists(slot->task) && pool_holds(slot_args(slot), slot->task->args_size);
}

struct trail *blame_trail(struct seat *seat)
{
	struct trail *trail = xalloc(sizeof(*trail));
	struct filch__slot *slot = seat->busy_since ? seat->deque.running : NULL;
	const struct row *above = slot ? table_find(seat->entry) : NULL;

	memcpy(&trail->report, &seat->report, sizeof(trail->report));
	trail->report.cause[sizeof(trail->report.cause) - 1] = '\0';
	trail->quick = seat->quick;
	for (; readable(slot) && trail->depth < DEPTH_MAX; slot = slot_parent(slot))
		add_call(trail, slot->task, slot_args(slot));
	while (above && (above = above->parent) && above->fact) {
		const struct fact_task *link = (void *)above->fact;
		const struct filch__task *task = task_named(link->name);

		if (task && link->head.size == sizeof(*link) + task->args_size)
			add_call(trail, task, link->args);
	}
	return trail;
}

bool blame_is_clear(const struct trail *trail)
{
	return trail->report.kind != REPORT_NONE;
}

/* The record of the running task. Crashes in the quick copy above it were its own. */
static struct record *record_of(const struct trail *trail, unsigned int *quick_crashes)
{
	struct id path = { 0 };
	struct record *record = idmap_get(&records, path);

	for (size_t i = trail->depth; i--;) {
		path = id_derive(path, &trail->calls[i], sizeof(struct id));
		record = idmap_get(&records, path);
		*quick_crashes += record ? record->quick_crashes : 0;
	}
	if (!record) {
		record = xalloc(sizeof(*record));
		idmap_put(&records, path, record);
	}
	return record;
}

static void convict(const struct trail *trail, const char *verb, unsigned int times,
		    const char *cause)
{
	char *how = times > 1 ? xformat("%s %u times", verb, times) : xformat("%s", verb);

	if (trail->depth)
		say("task %s %s: %s", trail->shown[0], how, cause);
	else
		say("a worker %s outside any task: %s", how, cause);
	for (size_t i = 1; i < trail->depth && i < CALLS_SHOWN; i++)
		say("  in %s", trail->shown[i]);
	if (trail->depth > CALLS_SHOWN)
		say("  and %zu more ancestors", trail->depth - CALLS_SHOWN);
	if (trail->report.depth > 0 && trail->report.depth <= TRACE_MAX &&
	    trail->report.kind == REPORT_CRASH)
		trace_print(trail->report.trace, trail->report.depth);
	if (node.opt.job)
		say("the finished work is kept in %s", node.job.path);
	node.failure = EX_SOFTWARE;
	free(how);
}

static void judge(const struct trail *trail, int wait_status)
{
	unsigned int quick_crashes = 0;
	struct record *record = record_of(trail, &quick_crashes);
	char *cause = NULL;

	if (trail->report.kind == REPORT_FATAL) {
		convict(trail, "failed", 1, trail->report.cause);
	} else if (!blame_is_clear(trail) && WIFSIGNALED(wait_status)) {
		if (++record->kills == KILLS_MAX && trail->depth)
			convict(trail, "was killed", KILLS_MAX, strsignal(WTERMSIG(wait_status)));
	} else if (trail->quick && trail->depth && !record->quick_crashes++) {
		board.news->suspects[board.news->nr_suspects % SUSPECTS_MAX] = trail->calls[0].lo;
		board.news->nr_suspects++;
	} else if (++record->crashes + quick_crashes >= CRASHES_MAX) {
		if (!blame_is_clear(trail))
			cause = xformat("it ended its worker with status %d",
					WEXITSTATUS(wait_status));
		convict(trail, "crashed", record->crashes + quick_crashes,
			cause ? cause : trail->report.cause);
	}
	free(cause);
}

void blame(struct trail *trail, int wait_status)
{
	if (!node.failure)
		judge(trail, wait_status);
	for (size_t i = 0; i < CALLS_SHOWN; i++)
		free(trail->shown[i]);
	free(trail->calls);
	free(trail);
}

void blame_forget(void)
{
	struct record *record;

	idmap_for_each(record, &records)
		free(record);
	idmap_clear(&records);
	board.news->nr_suspects = 0;
}
