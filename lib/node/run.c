// SPDX-License-Identifier: MIT
/* What main calls: filch_run() and filch_once(). Each is a fact, named by all that came before. */
#include <filch/long.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "node/accord.h"
#include "node/node.h"
#include "node/redo.h"
#include "recovery/blobs.h"
#include "recovery/table.h"
#include "recovery/text.h"
#include "sched/kin.h"
#include "sched/sched.h"

static uint64_t runs;
/* Of all that main has had from us: it may have put any of it in globals. */
static struct id history;

static void remember(const void *data, size_t size)
{
	history = id_derive(history, data, size);
}

struct fact_result *fact_make(enum message_kind kind, struct id id, struct id parent,
			      const void *value, size_t size)
{
	struct fact_result *fact = xalloc(sizeof(*fact) + size + STAMP_MAX);

	fact->head = (struct message){ kind, sizeof(*fact) + size };
	fact->id = id;
	fact->parent = parent;
	fact->epoch = redo_epoch();
	memcpy(fact->value, value, size);
	return fact;
}

static struct fact_task *make_root(struct filch__task *task, void *args)
{
	struct fact_task *root = xalloc(sizeof(*root) + task->args_size);
	struct id parts[] = { anchor_of(runs), history, best_state(), task_call_id(task, args) };

	root->head = (struct message){ FACT_STOLEN, sizeof(*root) + task->args_size };
	root->id = id_of(parts, sizeof(parts));
	root->parent = parts[0];
	root->name = task->kin->name;
	memcpy(root->args, args, task->args_size);
	return root;
}

/* What an earlier start left of a run with this number, but with other arguments. */
static struct row *other_root(const struct fact_task *root)
{
	const struct row *anchor = table_find(root->parent);
	struct row *row = anchor ? LIST_FIRST(&anchor->children) : NULL;

	while (row && (id_equal(row->id, root->id) || best_owns(row->id)))
		row = LIST_NEXT(row, sibling);
	return row;
}

static int open_board(void)
{
	if (!board.seats)
		node.closed = board_open(&node.opt);
	for (struct filch__kin *kin = kin_all(); kin && (node.opt.job || node.opt.cluster);
	     kin = kin->next)
		if (id_is_none(kin->uses))
			kin->uses = redo_uses(kin->task);
	return node.closed;
}

static void __attribute__((noreturn)) replay(void)
{
	const struct fact_result *failed = failure_recall();
	struct filch__task *task = failed ? task_named(failed->name) : NULL;
	struct fact_task *root;
	char *call;
	int status;

	if (!task)
		exit(refuse(EX_DATAERR, "%s has no failed task that this program can run",
			    node.job.path));
	root = make_root(task, task_copy_args(task, failed->value));
	call = task_describe(task, root->args);
	say("running %s", call);
	status = drive(root);
	if (!status)
		say("%s returned", call);
	exit(status);
}

static int compute(const struct fact_task *root)
{
	int status = open_board();

	if (!table_find(root->id) && other_root(root))
		say("filch_run number %" PRIu64
		    " has other arguments than %s remembers, or follows "
		    "other results; it starts from the beginning",
		    runs + 1, node.job.path);
	if (!status && node.opt.replay)
		replay();
	if (!status)
		status = drive(root);
	if (status)
		return status;
	while (other_root(root))
		table_drop(other_root(root));
	failure_forget();
	table_spare_loose(NULL);
	idmap_clear(&node.loose);
	return 0;
}

static int run(struct filch__task *task, void *args, void *result)
{
	struct fact_task *root = make_root(task, args);
	const struct fact_result *done = row_result(table_find(root->id));
	int status;

	node.root = root;
	best_begin(root);
	node.root = NULL;
	if (done) {
		node.counts.reused++;
		node.counts.reused_ns += done->work;
	}
	status = node.failure = done ? drive(root) : compute(root);
	node.root = NULL;
	runs++;
	done = status ? NULL : row_result(table_find(root->id));
	best_end(done);
	if (done) {
		memcpy(result, done->value, result_size(task));
		holds_take(&main_holds, result, result_size(task), (struct id){ 0 });
		remember(result, result_size(task));
	} else {
		remember(&status, sizeof(status));
	}
	if (!node.opt.job && !node.opt.cluster) {
		if (table_find(root->parent))
			table_drop(table_find(root->parent));
		text_clear();
	}
	blobs_tidy();
	free(root);
	return life_pause(status);
}

EXPORT int filch__try(struct filch__task *task, void *args, void *result)
{
	int status;

	if (in_worker()) {
		worker_call(task, args, result);
		return 0;
	}
	status = life_enter();
	if (!status)
		status = run(task, args, result);
	main_leave();
	return status;
}

EXPORT void filch__run(struct filch__task *task, void *args, void *result)
{
	int status = filch__try(task, args, result);

	if (status)
		exit(status);
}

/* Later roots' ids depend on the value, so nothing computed from a lost one is ever reused. */
EXPORT void filch__once(void *value, size_t size)
{
	static uint64_t draws;
	const struct fact_result *drawn;
	struct fact_result *fact;
	uint64_t key[2];
	struct id id;

	if (in_worker())
		filch_fail(
			"filch_once is for main; a task gets such a value as an argument or a global");
	if (size > FILCH__VALUE_MAX)
		filch_fail("filch_once keeps at most 64 KiB; put more in a blob");
	main_enter();
	key[0] = draws++;
	key[1] = size;
	id = id_of(key, sizeof(key));
	drawn = row_result(table_find(id));
	fact = drawn ? xmemdup(drawn, drawn->head.size) :
		       fact_make(FACT_RESULT, id, ANCHOR_ONCE, value, size);
	if (node.opt.cluster) {
		accord_begin(id);
		drawn = accord_once(fact);
	} else if (!drawn && node.saving) {
		table_add(&fact->head);
	}
	if (drawn) {
		memcpy(value, drawn->value, size);
		holds_take(&main_holds, value, size, (struct id){ 0 });
	}
	if (!drawn || node.opt.cluster)
		life_pause(0);
	free(fact);
	remember(value, size);
	main_leave();
}
