// SPDX-License-Identifier: MIT
/* Whose fault a worker's death was. The dead worker's deque is still in the pool. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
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

struct call {
	const struct filch__task *task;
	void *args;
};

struct trail {
	struct report report;
	bool quick;	     /* the culprit is the first call, or somewhere below it */
	bool starved, alone; /* killed for lack of memory; with no other worker busy */
	struct id *calls;    /* the running task, then its ancestors */
	size_t depth;
	struct call shown[CALLS_SHOWN];
};

/* By the names and arguments from the root down, which do not depend on who stole what. */
struct record {
	struct id call;
	unsigned int crashes, quick_crashes, kills, starvings;
};

static struct idmap records;
static uint64_t oom_kills_seen = UINT64_MAX;

static void add_call(struct trail *trail, const struct filch__task *task, const void *args)
{
	void *copy = task_copy_args(task, args);

	if (!(trail->depth & (trail->depth + 1)))
		trail->calls = xrealloc(trail->calls, (2 * trail->depth + 1) * sizeof(struct id));
	trail->calls[trail->depth] = task_call_id(task, copy);
	if (trail->depth < CALLS_SHOWN)
		trail->shown[trail->depth] = (struct call){ task, copy };
	else
		free(copy);
	trail->depth++;
}

static bool readable(struct filch__slot *slot)
{
	return slot && (uintptr_t)slot % FILCH__SLOT_ALIGN == 0 &&
	       pool_holds(slot, sizeof(*slot)) && task_exists(slot->task) &&
	       pool_holds(slot_args(slot), slot->task->args_size);
}

void blame_start(void)
{
	if (oom_kills_seen == UINT64_MAX)
		oom_kills_seen = oom_kills();
	board.news->allowed = board.nr_seats;
}

/* The kernel counts such a kill before it sends the signal. */
static bool was_starved(const bool *reported)
{
	bool starved = reported ? *reported : oom_kills() > oom_kills_seen;

	oom_kills_seen += starved;
	return starved;
}

struct trail *blame_trail(struct seat *seat, bool overdue, const bool *starved)
{
	struct trail *trail = xalloc(sizeof(*trail));
	struct filch__slot *slot = seat->busy_since ? seat->deque.running : NULL;
	const struct row *above = slot ? table_find(seat->entry) : NULL;

	memcpy(&trail->report, &seat->report, sizeof(trail->report));
	trail->report.cause[sizeof(trail->report.cause) - 1] = '\0';
	if (overdue && !blame_is_clear(trail)) {
		trail->report.kind = REPORT_FATAL;
		snprintf(trail->report.cause, sizeof(trail->report.cause),
			 "it ran for longer than --task-limit, %g s",
			 (double)node.opt.task_limit_ns / SEC);
	}
	trail->starved = !blame_is_clear(trail) && was_starved(starved);
	trail->alone = board.news->allowed == 1 && board_busy() <= 1;
	trail->quick = seat->quick;
	for (; readable(slot) && trail->depth < DEPTH_MAX; slot = slot_parent(slot))
		add_call(trail, slot->task, slot_args(slot));
	while (above && (above = above->parent) && above->fact) {
		const struct fact_task *link = (void *)above->fact;
		const struct filch__task *task = task_named(link->name);

		if (task && !row_value(above) && link->head.size == sizeof(*link) + task->args_size)
			add_call(trail, task, link->args);
	}
	return trail;
}

bool blame_is_clear(const struct trail *trail)
{
	return trail->report.kind != REPORT_NONE || trail->starved;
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
		record->call = trail->depth ? trail->calls[0] : path;
		idmap_put(&records, path, record);
	}
	return record;
}

void blame_acquit(struct id call)
{
	struct record *record;

	idmap_for_each(record, &records)
		if (id_equal(record->call, call))
			*record = (struct record){ .call = call };
}

static void show_origin(const struct trail *trail)
{
	for (size_t i = 1; i < trail->depth && i < CALLS_SHOWN; i++) {
		char *call = task_describe(trail->shown[i].task, trail->shown[i].args);

		say("  in %s", call);
		free(call);
	}
	if (trail->depth > CALLS_SHOWN)
		say("  and %zu more ancestors", trail->depth - CALLS_SHOWN);
	if (trail->report.depth > 0 && trail->report.depth <= TRACE_MAX &&
	    trail->report.kind == REPORT_CRASH)
		trace_print(trail->report.trace, trail->report.depth);
}

/* Takes over @what. */
static void convict(const struct trail *trail, char *what)
{
	if (!trail->depth) {
		node.failure = refuse(EX_SOFTWARE, "a worker, outside any task, %s", what);
		show_origin(trail);
	} else if (failure_add(trail->shown[0].task, trail->shown[0].args, what)) {
		show_origin(trail);
	}
	if (trail->depth && board.news->nr_doomed < FAILURES_MAX) {
		board.doomed[board.news->nr_doomed] = trail->calls[0];
		board.news->nr_doomed++;
	} else {
		node.failure = EX_SOFTWARE;
	}
	free(what);
}

static void suspect(const struct trail *trail)
{
	if (!trail->depth)
		return;
	board.news->suspects[board.news->nr_suspects % SUSPECTS_MAX] =
		suspect_word(trail->calls[0], trail->quick);
	board.news->nr_suspects++;
}

static void judge_starving(const struct trail *trail, struct record *record)
{
	unsigned int allowed = MAX(board.news->allowed / 2, 1);

	if (record->starvings++ && trail->alone && !trail->quick) {
		convict(trail,
			xformat("was killed for lack of memory, even with no other task running"));
		return;
	}
	if (allowed < board.news->allowed)
		say("a worker was killed for lack of memory; going on with %u at a time", allowed);
	board.news->allowed = allowed;
	suspect(trail);
}

/* Returns whether this was a crash with tries left. */
static bool judge(const struct trail *trail, int wait_status)
{
	unsigned int crashes = 0;
	struct record *record = record_of(trail, &crashes);

	if (trail->starved) {
		judge_starving(trail, record);
	} else if (!blame_is_clear(trail) && WIFSIGNALED(wait_status)) {
		if (++record->kills == KILLS_MAX && trail->depth)
			convict(trail, xformat("was killed %d times: %s", KILLS_MAX,
					       strsignal(WTERMSIG(wait_status))));
	} else if (trail->quick && trail->depth && !record->quick_crashes++) {
		suspect(trail);
	} else if (trail->report.kind == REPORT_FATAL) {
		convict(trail, xformat("failed: %s", trail->report.cause));
	} else if ((crashes += ++record->crashes) < CRASHES_MAX) {
		return true;
	} else if (blame_is_clear(trail)) {
		convict(trail, xformat("crashed %u times: %s", crashes, trail->report.cause));
	} else {
		convict(trail, xformat("crashed %u times: it ended its worker with status %d",
				       crashes, WEXITSTATUS(wait_status)));
	}
	return false;
}

void blame(struct trail *trail, int wait_status)
{
	if (!node.failure && judge(trail, wait_status))
		suspect(trail);
	for (size_t i = 0; i < CALLS_SHOWN; i++)
		free(trail->shown[i].args);
	free(trail->calls);
	free(trail);
}

void blame_forget(void)
{
	struct record *record;

	idmap_for_each(record, &records)
		free(record);
	idmap_clear(&records);
	board.news->nr_suspects = board.news->nr_doomed = 0;
}
