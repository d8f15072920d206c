// SPDX-License-Identifier: MIT
/* filch_finish(): a task supplies the root's result, and the run ends there. */
#include <filch/long.h>
#include <filch/search.h>
#include <stdio.h>
#include <stdlib.h>

#include "cluster/cluster.h"
#include "node/node.h"
#include "recovery/blobs.h"
#include "recovery/show.h"
#include "recovery/table.h"
#include "sched/kin.h"
#include "sched/sched.h"

static struct fact_result *found;

EXPORT void filch__finish(struct filch__task *root, const void *result)
{
	struct fact_result *message;

	if (!in_worker() || root->kin->name != node.root->name)
		filch_fail("filch_finish names %s, which is not the task that filch_run is running",
			   root->name);
	message =
		fact_make(MSG_FINISH, node.root->id, node.root->parent, result, result_size(root));
	message->name = root->kin->name;
	task_clean_result(root, message->value);
	worker_flush();
	worker_send(&message->head);
	free(message);
	worker_halt();
}

void finish_receive(const struct fact_result *message)
{
	if (!node.opt.cluster)
		finish_grant(message);
	else if (cluster.root)
		petition_send(&message->head);
}

void finish_grant(const struct fact_result *message)
{
	if (found || row_result(table_find(message->id)))
		return;
	found = fact_make(FACT_RESULT, message->id, message->parent, message->value,
			  value_size(message));
	found->name = message->name;
	found->uses = (struct id){ UINT64_MAX, UINT64_MAX };
	/* The finder is about to be killed. */
	blobs_pin(found->value, value_size(found), 1);
}

bool finish_pending(void)
{
	return found;
}

void finish_settle(bool succeed)
{
	if (found && succeed && !row_result(table_find(found->id))) {
		found->output = show_so_far(random_u64() | 1);
		best_stamp(found);
		table_add(&found->head);
	}
	if (found)
		blobs_pin(found->value, value_size(found), -1);
	free(found);
	found = NULL;
}
