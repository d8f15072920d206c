// SPDX-License-Identifier: MIT
#include "node/home.h"

#include <stdlib.h>

#include "node/node.h"
#include "node/redo.h"
#include "node/saver.h"
#include "recovery/archive.h"

const char *home_spill(void)
{
	if (node.opt.job)
		return node.opt.job;
	if (node.opt.join && *node.opt.join == '/')
		return node.opt.join;
	return getenv("TMPDIR") ?: "/var/tmp";
}

int home_open(void)
{
	static const struct fact_source source = { archive_next, archive_rewind, archive_bytes };
	int status = job_open(&node.job, &node.opt);

	if (!status)
		status = redo_open(&node.job, &node.opt);
	if (!status)
		status = store_load(node.job.dir, node.job.path, node.job.key, archive_load);
	if (status)
		return status;
	archive_loaded(&node.loose);
	if (node.opt.replay)
		return failure_recall() ?
			       0 :
			       refuse(EX_DATAERR, "%s has no failed task to replay", node.job.path);
	status = saver_start(&node.job, &source);
	node.saving = !status;
	return status;
}
