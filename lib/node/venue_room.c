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

static json_t *manifest_at(const char *path)
{
	int dir = open_folder(path);
	json_t *manifest = NULL;

	if (dir >= 0) {
		manifest_read(dir, &manifest);
		close(dir);
	}
	return manifest;
}

static uint64_t key_of(const json_t *manifest)
{
	return u64_from_json(json_object_get(manifest, "key"));
}

static int do_without(uint64_t key, bool as_guest)
{
	node.job = (struct job){ .path = "the cluster", .dir = -1, .key = key };
	return job_do_without(&node.opt, as_guest);
}

int room_as_founder(void)
{
	top = node.opt.job;
	if (top)
		return home_open() ?: door_keep_secret();
	return do_without(random_u64(), false) ?: redo_open(&node.job, &node.opt);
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
	guest.key = key_of(manifest);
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
	bool ours = manifest && key_of(manifest) == guest.key;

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
	if (folder)
		return enter(folder, now_ns() + node.opt.join_wait_ns);
	redo_adopt(guest.tasks);
	return do_without(guest.key, true);
}

void room_leave(uint64_t start)
{
	if (top && !node.saving)
		job_settle(&node.job, top, node.opt.job, start);
}
