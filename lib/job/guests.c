// SPDX-License-Identifier: MIT
#include "job/guests.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/site.h"

struct tally {
	int dir;
	uint64_t bytes;
};

/* To be freed. */
static char *path_in(int dir)
{
	return xformat("/proc/self/fd/%d/" JOB_GUESTS, dir);
}

static void add_bytes(const char *name, void *arg)
{
	struct tally *tally = arg, below = { 0 };
	struct stat st;

	if (fstatat(tally->dir, name, &st, AT_SYMLINK_NOFOLLOW))
		return;
	below.dir = openat(tally->dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (below.dir < 0) {
		tally->bytes += (uint64_t)st.st_blocks * 512;
		return;
	}
	names_visit(below.dir, add_bytes, &below);
	tally->bytes += below.bytes;
	close(below.dir);
}

bool guests_survey(int dir, struct folder_survey *survey)
{
	char *path = path_in(dir);
	enum site_state state = site_identify(&(struct site){ .path = path }).state;
	struct tally tally = { dir, 0 };

	free(path);
	if (state != SITE_OWNED && state != SITE_BLANK && state != SITE_MISSING)
		return false;
	add_bytes(JOB_GUESTS, &tally);
	survey->bytes += tally.bytes;
	return true;
}

/* The agents that write there share the folder's exclusion, so the caller has outlasted them. */
int guests_remove(int dir)
{
	char *path = path_in(dir);
	struct site site = { .path = path };
	struct site_identity identity = site_identify(&site);
	int err = identity.state == SITE_MISSING ? 0 : site_free(&site, identity.key);

	free(path);
	if (!err && unlinkat(dir, JOB_GUESTS, AT_REMOVEDIR) && errno != ENOENT)
		err = -errno;
	return err;
}
