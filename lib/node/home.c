// SPDX-License-Identifier: MIT
#include "node/home.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "job/annex.h"
#include "node/home_areas.h"
#include "node/node.h"
#include "node/redo.h"
#include "node/replicas.h"
#include "recovery/archive.h"

/* How long the start waits for its copy of the annexes. After that they stay, until the next. */
#define COPY_NS (10 * SEC)

struct member_status home_member;

const char *home_spill(void)
{
	if (node.opt.job)
		return node.opt.job;
	if (node.opt.join && *node.opt.join == '/')
		return node.opt.join;
	return getenv("TMPDIR") ?: "/var/tmp";
}

static int load_other(const struct job_store *store)
{
	const char *path = path_short(store->path);
	int dir, status;

	if (!redo_descends(job_tasks(), store->tasks)) {
		say("%s has dropped other results than %s; its work will be done again",
		    quoted(path), quoted(node.job.path));
		return 0;
	}
	dir = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return refuse(EX_IOERR, "cannot read %s: %m; mend that, or start over with --fresh",
			      quoted(path));
	status = store_load(dir, path, node.job.key, archive_load);
	close(dir);
	return status;
}

static int load_folders(uint64_t *facts)
{
	int status = store_load(node.job.dir, node.job.path, node.job.key, archive_load);
	size_t count;
	const struct job_store *stores = job_stores(&count);

	*facts = store_last_load().facts;
	for (size_t i = 0; !status && i < count; i++) {
		if (!stores[i].tasks)
			continue;
		status = load_other(&stores[i]);
		*facts += store_last_load().facts;
	}
	return status;
}

/* A node that joins has the others to learn from. */
static int load(struct haul *haul, bool first)
{
	uint64_t facts = 0;
	int status = areas_load(haul);

	store_has_replicas(haul->sound);
	if (!status && node.job.dir >= 0)
		status = load_folders(&facts);
	if (status)
		return status;
	if (first && node.job.resumed && node.opt.stores.count && !facts && !haul->facts &&
	    !haul->sound)
		say("%s has no saved work left: all its stores are gone, unreadable or empty; it starts over",
		    quoted(node.job.path));
	archive_loaded(&node.loose);
	return 0;
}

static void take_over_annexes(void)
{
	size_t count;
	const struct job_store *stores = job_stores(&count);

	if (!count || !saver_copy(COPY_NS))
		return;
	for (size_t i = 0; i < count; i++)
		if (stores[i].annex)
			annex_remove(node.job.dir, stores[i].annex);
}

static int move_in(bool first)
{
	static struct haul haul;
	struct job_keeping keeping = job_keeping();
	int status;

	node.opt.stores = keeping.stores;
	node.opt.reliability = keeping.reliability;
	status = load(&haul, first) ?: job_remember();
	if (status)
		return status;
	if (node.opt.replay)
		return failure_recall() ?
			       0 :
			       refuse(EX_DATAERR, "%s has no failed task to replay", node.job.path);
	status = replicas_start(keeping.pool, haul.old, haul.nr_old);
	if (!status)
		take_over_annexes();
	return status;
}

/* Not before the folder is locked: the run that had that has the pool until then too. */
static int open_pool(void)
{
	return node.opt.pool && !node.opt.replay && !board.seats ? board_open(&node.opt) : 0;
}

int home_open(void)
{
	job_on_locked(open_pool);
	return job_open(&node.job, &node.opt) ?: redo_open(&node.job, &node.opt) ?: move_in(true);
}

int home_open_as(const struct job_guest *guest)
{
	redo_adopt(guest->tasks);
	return job_open_as(&node.job, &node.opt, guest) ?: move_in(guest->stands_in);
}
