// SPDX-License-Identifier: MIT
/* The tasks that failed for good in this run: the list, and the record for `filch replay`. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "cluster/cluster.h"
#include "node/node.h"
#include "recovery/table.h"
#include "sched/kin.h"

#define FAILURE_ROW ((struct id){ 1, 1 })

static struct {
	struct idmap seen;
	char **lines;
	size_t count;
} failures;

const struct fact_result *failure_recall(void)
{
	const struct fact_result *failed = row_value(table_find(FAILURE_ROW));

	return failed && failed->name ? failed : NULL;
}

/* Like a best value, with the time as its rank: the newest counts, whatever else is stored. */
static void record(const struct filch__task *task, const void *args)
{
	const struct fact_result *before = row_value(table_find(FAILURE_ROW));
	struct fact_result *fact =
		fact_make(FACT_BEST, FAILURE_ROW, ANCHOR_FAILURE, args, task ? task->args_size : 0);

	if (task) {
		fact->name = task->kin->name;
		fact->uses = task->kin->uses;
	}
	fact->rank = MAX((double)time(NULL), before ? before->rank + 1 : 0);
	table_add(&fact->head);
	free(fact);
}

void failure_forget(void)
{
	if (failure_recall())
		record(NULL, "");
}

static bool list(const struct filch__task *task, void *args, const char *what)
{
	struct id call = task_call_id(task, args);
	char *text;

	if (idmap_get(&failures.seen, call))
		return false;
	idmap_put(&failures.seen, call, &failures);
	if (!failures.count && node.saving)
		record(task, args);
	text = task_describe(task, args);
	failures.lines = xrealloc(failures.lines, (failures.count + 1) * sizeof(text));
	failures.lines[failures.count++] = xformat("%s %s", text, what);
	say("task %s %s", text, what);
	free(text);
	if (!board.keep_going || failures.count == FAILURES_MAX)
		node.failure = EX_SOFTWARE;
	return true;
}

bool failure_add(const struct filch__task *task, void *args, const char *what)
{
	size_t length = strlen(what) + 1,
	       size = sizeof(struct fact_task) + task->args_size + length;
	struct fact_task *petition;

	if (!list(task, args, what))
		return false;
	if (!cluster.root)
		return true;
	petition = xalloc(size);
	*petition = (struct fact_task){ .head = { MSG_FAILED, size }, .name = task->kin->name };
	memcpy(mempcpy(petition->args, args, task->args_size), what, length);
	petition_send(&petition->head);
	free(petition);
	return true;
}

static void unpack(const struct fact_task *message, const char *prefix,
		   bool (*add)(const struct filch__task *task, void *args, const char *what))
{
	const struct filch__task *task = task_named(message->name);
	void *args = task_copy_args(task, message->args);
	char *what = xformat("%s%s", prefix, message->args + task->args_size);

	add(task, args, what);
	free(what);
	free(args);
}

void failure_receive(const struct fact_task *message)
{
	unpack(message, "failed: ", failure_add);
}

void failure_grant(const struct fact_task *message)
{
	unpack(message, "", list);
}

bool failure_any(void)
{
	return failures.count;
}

void failure_sum_up(void)
{
	if (failures.count && board.keep_going) {
		say("%zu %s failed%s:", failures.count, failures.count == 1 ? "task" : "tasks",
		    failures.count == FAILURES_MAX ? ", which is the most that --keep-going takes" :
						     "");
		for (size_t i = 0; i < failures.count; i++)
			say("  %s", failures.lines[i]);
	}
	if (failures.count && node.saving)
		say("the finished work is kept; to debug the task: filch replay %s",
		    quoted(node.job.path));
	while (failures.count)
		free(failures.lines[--failures.count]);
	idmap_clear(&failures.seen);
}
