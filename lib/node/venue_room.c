// SPDX-License-Identifier: MIT
/* Which folder a node of a cluster stores its facts in, and how it leaves that. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/ranks.h"
#include "job/annex.h"
#include "job/manifest.h"
#include "job/program.h"
#include "job/settle.h"
#include "node/home.h"
#include "node/node.h"
#include "node/redo.h"
#include "node/venue.h"
#include "node/venue_parts.h"

static const char *top;
static struct job_guest guest = { .descends = redo_descends };

const char *venue_folder(void)
{
	return top;
}

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

enum hold room_hold(const char *path)
{
	int dir = open_folder(path);
	enum hold hold, annexes;

	if (dir < 0)
		return UNHELD;
	hold = folder_hold(dir);
	annexes = hold == HELD ? HELD : annexes_hold(dir);
	close(dir);
	return annexes > hold ? annexes : hold;
}

int room_as_founder(void)
{
	top = node.opt.job;
	return home_open() ?: top ? door_keep_secret() : 0;
}

static int open_annex(const char *folder, const char *annex)
{
	top = guest.top = folder;
	node.opt.job = annex;
	node.opt.fresh = false;
	return home_open_as(&guest);
}

/*
 * The holder may be cut off and not dead, so its files are only read. The ranks of this launch all
 * name the same annex, and its lock picks one of them. A new build or a drop would have to be
 * written in the holder's manifest, so those wait for the lock.
 */
int room_as_stand_in(bool *got)
{
	json_t *manifest = manifest_at(node.opt.job), *now = program_describe(manifest);
	char *annex = annex_path(node.opt.job, ranks()->launch);
	int status = 0;

	*got = false;
	guest.key = manifest_key(manifest);
	guest.tasks = json_incref(json_object_get(manifest, "tasks"));
	if (guest.tasks && !node.opt.fresh && !node.opt.redo.count &&
	    !program_rebuilt(manifest, now))
		status = job_claim(annex, false, got);
	json_decref(manifest);
	json_decref(now);
	if (!*got) {
		json_decref(guest.tasks);
		free(annex);
		return status;
	}
	say("%s is still locked by an earlier launch of this job, which does not answer; going on beside it",
	    quoted(path_short(node.opt.job)));
	guest.stands_in = true;
	return open_annex(node.opt.job, annex);
}

static bool holds_our_job(const char *path, bool *known)
{
	json_t *manifest = manifest_at(path);
	bool ours = manifest && manifest_key(manifest) == guest.key;

	*known = manifest;
	json_decref(manifest);
	return ours;
}

/* Whether the folder is the shared one shows in its being in use by this very job. */
static int enter(const char *folder, uint64_t deadline)
{
	for (;; venue_pause(5 * MSEC)) {
		enum hold hold = room_hold(folder);
		bool known, ours = holds_our_job(folder, &known), got = false;
		int status;

		if (hold && ours && (!node.opt.fresh || ranks()->all > 1))
			return open_annex(folder, annex_path(folder, random_u64()));
		if ((hold && known) || now_ns() > deadline)
			return refuse(EX_DATAERR, "%s is in use by %s; name another folder%s",
				      quoted(path_short(folder)),
				      ours ? "the running job" : "another job",
				      ours ? ", or leave out --fresh" : "");
		status = hold ? 0 : job_claim(folder, false, &got);
		if (status)
			return status;
		if (got)
			break;
	}
	top = node.opt.job = folder;
	return home_open_as(&guest) ?: door_keep_secret();
}

int room_as_guest(const char *folder, struct origin *origin)
{
	int status = charter_accept(origin, &guest);

	if (status)
		return status;
	return folder ? enter(folder, now_ns() + node.opt.join_wait_ns) : home_open_as(&guest);
}

void room_leave(uint64_t start)
{
	if (top && !node.saving)
		job_settle(&node.job, top, node.opt.job, start);
}
