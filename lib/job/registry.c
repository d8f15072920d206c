// SPDX-License-Identifier: MIT
/* The jobs that a user has started: one symbolic link each, so that no run waits for another. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/folder.h"

char *registry_folder(void)
{
	const char *state = secure_getenv("XDG_STATE_HOME"), *home = secure_getenv("HOME");

	if (state && *state == '/')
		return xformat("%s/filch/jobs", state);
	if (home && *home == '/' && !access(home, F_OK))
		return xformat("%s/.local/state/filch/jobs", home);
	return NULL;
}

static char *link_name(const char *folder, const char *job)
{
	return xformat("%s/%016" PRIx64, folder, checksum(job, strlen(job), 0));
}

void registry_add(const char *job)
{
	char *folder = registry_folder(), *link = folder ? link_name(folder, job) : NULL;

	for (int tries = 0; link && tries < 2; tries++)
		if (!symlink(job, link) || errno != ENOENT || path_make_folders(folder))
			break;
	free(link);
	free(folder);
}

void registry_forget(const char *job)
{
	char *folder = registry_folder(), *link = folder ? link_name(folder, job) : NULL;

	if (link)
		unlink(link);
	free(link);
	free(folder);
}
