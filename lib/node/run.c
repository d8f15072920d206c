// SPDX-License-Identifier: MIT
/* filch_run(), and the life of a job around its runs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/node.h"
#include "node/saver.h"
#include "recovery/archive.h"
#include "recovery/table.h"
#include "recovery/text.h"
#include "sched/kin.h"
#include "sched/sched.h"

/* How long a slow disk may hold up main, the program's end, and a stop. */
#define FLUSH_NS SEC
#define FINISH_NS (30 * SEC)
#define STOP_NS (700 * MSEC)

struct node_state node;

static struct {
	pthread_mutex_t lock;
	int closed; /* the status that every further run gets */
	int last;
	bool saving, has_board;
	uint64_t runs;
	struct id history; /* of the runs so far: main may have put their results in globals */
} life = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void close_job(enum job_state state, uint64_t limit_ns)
{
	if (!life.saving)
		return;
	life.saving = false;
	report_status(state);
	if (!saver_finish(limit_ns))
		say("%s lacks the newest results; a resume will compute them again", node.job.path);
}

static void at_exit(int status, void *unused)
{
	(void)unused;
	if (getpid() != node.driver)
		return;
	/* The answer need not wait for the disk. */
	fflush(stdout);
	stop_defer();
	close_job(status || life.last ? JOB_FAILED : JOB_FINISHED, FINISH_NS);
	if (node.opt.stats)
		report_stats();
}

static int open_job(void)
{
	static const struct fact_source source = { archive_next, archive_rewind, archive_bytes };
	int status = job_open(&node.job, &node.opt);

	if (!status)
		status = store_load(node.job.dir, node.job.path, node.job.key, archive_load);
	if (status)
		return status;
	archive_loaded(&node.loose);
	status = saver_start(&node.job, &source);
	life.saving = !status;
	return status;
}

static int open_node(void)
{
	int status;

	node.driver = getpid();
	status = options_read(&node.opt);
	if (!status && node.opt.job)
		status = open_job();
	if (!status || life.saving)
		on_exit(at_exit, NULL);
	return status;
}

static struct fact_task *make_root(struct filch__task *task, void *args)
{
	struct fact_task *root = xalloc(sizeof(*root) + task->args_size);
	struct id parts[] = { anchor_of(life.runs++), life.history, task_call_id(task, args) };

	root->head = (struct message){ FACT_STOLEN, sizeof(*root) + task->args_size };
	root->id = id_of(parts, sizeof(parts));
	root->parent = parts[0];
	root->name = task->kin->name;
	memcpy(root->args, args, task->args_size);
	return root;
}

static struct row *other_root(const struct fact_task *root)
{
	const struct row *anchor = table_find(root->parent);
	struct row *other = anchor ? LIST_FIRST(&anchor->children) : NULL;

	return other && id_equal(other->id, root->id) ? LIST_NEXT(other, sibling) : other;
}

static int run_root(const struct fact_task *root)
{
	const struct fact_result *done = row_result(table_find(root->id));
	int status = 0;

	if (done) {
		node.counts.reused++;
		node.counts.reused_ns += done->work;
	}
	if (!table_find(root->id) && other_root(root))
		say("filch_run number %" PRIu64
		    " has other arguments than %s remembers, or follows "
		    "other results; it starts from the beginning",
		    life.runs, node.job.path);
	if (!done && !life.has_board) {
		status = life.closed = board_open(&node.opt);
		life.has_board = !status;
	}
	if (!status)
		status = drive(root);
	if (status || done)
		return status;
	while (other_root(root))
		table_drop(other_root(root));
	table_spare_loose(NULL);
	idmap_clear(&node.loose);
	return 0;
}

static int run(struct filch__task *task, void *args, void *result)
{
	struct fact_task *root = make_root(task, args);
	int status = run_root(root);

	if (!status) {
		memcpy(result, row_result(table_find(root->id))->value, result_size(task));
		life.history = id_derive(life.history, result, result_size(task));
	} else {
		life.history = id_derive(life.history, &status, sizeof(status));
	}
	if (!node.opt.job) {
		if (table_find(root->parent))
			table_drop(table_find(root->parent));
		text_clear();
	} else if (stop_asked()) {
		close_job(JOB_STOPPED, STOP_NS);
		stop_explain();
		status = life.closed = EX_TEMPFAIL;
	} else {
		report_status(JOB_RUNNING);
		saver_flush(FLUSH_NS);
	}
	free(root);
	return status;
}

EXPORT int filch__try(struct filch__task *task, void *args, void *result)
{
	int status;

	if (in_worker()) {
		worker_call(task, args, result);
		return 0;
	}
	if (node.driver && node.driver != getpid())
		return refuse(EX_SOFTWARE, "filch_run was called in a fork of a process that had "
					   "called it; fork before the first filch_run");
	pthread_mutex_lock(&life.lock);
	inputs_pause();
	stop_defer();
	if (!node.driver)
		life.closed = open_node();
	status = life.last = life.closed ? life.closed : run(task, args, result);
	stop_allow();
	inputs_resume();
	pthread_mutex_unlock(&life.lock);
	return status;
}

EXPORT void filch__run(struct filch__task *task, void *args, void *result)
{
	int status = filch__try(task, args, result);

	if (status)
		exit(status);
}
