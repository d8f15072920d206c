// SPDX-License-Identifier: MIT
#include "job/settle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "job/annex.h"
#include "job/manifest.h"
#include "job/roster.h"
#include "job/status.h"
#include "store/store.h"

#define FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct sweep {
	int top;
	uint64_t start;
	json_t *counts;
};

static bool is_whole(const json_t *status, uint64_t start)
{
	return status_start(status) == start && status_is(status, JOB_FINISHED) &&
	       status_is_protected(status);
}

/* Ours as text, to be freed, with the stores of @top too: nothing else could find them again. */
static char *manifest_for(int own, int top)
{
	struct roster roster, theirs;
	json_t *ours, *old;
	char *text = NULL;

	manifest_read(own, &ours);
	manifest_read(top, &old);
	roster_read(&roster, ours);
	roster_read(&theirs, old);
	roster_add(&roster, &theirs.stores);
	roster.reliability = theirs.reliability ? theirs.reliability : roster.reliability;
	if (ours && manifest_key(ours) == manifest_key(old)) {
		roster_write(&roster, ours);
		text = manifest_reseal(json_incref(ours));
	}
	roster_free(&theirs);
	roster_free(&roster);
	json_decref(old);
	json_decref(ours);
	return text;
}

/* The old segments go first: our manifest may lack their inputs. Links leave the annex whole. */
static bool promote(int own, int top)
{
	char *manifest = manifest_for(own, top);
	bool done = manifest && !store_remove(top) &&
		    !folder_write(top, JOB_MANIFEST, manifest, true) && !store_link(own, top);

	free(manifest);
	return done;
}

/* The status of a folder with a whole store, to which the annexes' counts are yet to be added. */
static json_t *secure(int top, const char *own, uint64_t start)
{
	json_t *status = status_read(top), *ours;
	int dir;

	if (is_whole(status, start))
		return status;
	dir = open(own, FOLDER);
	ours = status_read(dir);
	if (is_whole(ours, start) && promote(dir, top)) {
		json_object_set_new(ours, "counts",
				    status_start(status) == start ?
					    json_incref(json_object_get(status, "counts")) :
					    json_object());
	} else {
		json_decref(ours);
		ours = NULL;
	}
	if (dir >= 0)
		close(dir);
	json_decref(status);
	return ours;
}

static int fold(int dir, const char *name, void *arg)
{
	struct sweep *sweep = arg;
	json_t *status = status_read(dir);

	if (!annex_remove(sweep->top, name) && status_start(status) == sweep->start)
		status_add_counts(sweep->counts, status);
	json_decref(status);
	return 0;
}

static void write_status(int top, json_t *status)
{
	char *text = text_of_json(json_incref(status), 0);

	folder_write(top, JOB_STATUS, text, false);
	free(text);
}

/* The first write is so that some status says "finished" at every moment. */
static void sweep_up(int top, const char *own, uint64_t start)
{
	json_t *status = secure(top, own, start);
	struct sweep sweep = { top, start, json_object_get(status, "counts") };

	if (!status)
		return;
	write_status(top, status);
	annexes_visit(top, fold, &sweep);
	write_status(top, status);
	json_decref(status);
}

/* Each node lets go before it looks, so that of two that end together at least one is last. */
void job_settle(struct job *job, const char *top, const char *own, uint64_t start)
{
	struct kept_fd lock = { .fd = -1 };
	int dir = open(top, FOLDER);

	job_detach(job);
	if (dir < 0)
		return;
	if (!faccessat(dir, JOB_NODES, F_OK, 0) && annexes_hold(dir) != HELD &&
	    !(flock(dir, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) &&
	    !folder_announce(dir, &lock))
		sweep_up(dir, own, start);
	fd_release(&lock);
	close(dir);
}
