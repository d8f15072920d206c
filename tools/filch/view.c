// SPDX-License-Identifier: MIT
/* A job as seen from outside: what its files say. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "command.h"
#include "job/manifest.h"
#include "job/status.h"

const char *view_text(const json_t *view, const char *member)
{
	const char *text = json_string_value(json_object_get(view, member));

	return text ? text : "";
}

bool view_is(const json_t *view, enum job_state state)
{
	return status_is(view, state);
}

static json_t *view_folder(int dir, const char *path)
{
	struct folder_survey survey;
	json_t *view, *manifest;
	int err = folder_survey(dir, &survey);

	manifest_read(dir, &manifest);
	if (err || !survey.files ||
	    (survey.foreign && !manifest && faccessat(dir, JOB_LOCK, F_OK, 0))) {
		view = NULL;
	} else {
		view = view_nodes(dir);
		json_object_set_new(view, "job", bytes_to_json(path));
		json_object_set_new(view, "bytes", json_integer((json_int_t)survey.bytes));
		json_object_set(view, "command",
				manifest ? json_object_get(manifest, "command") : json_null());
		json_object_set(view, "folder",
				manifest ? json_object_get(manifest, "folder") : json_null());
	}
	json_decref(manifest);
	free(survey.foreign);
	errno = -err;
	return view;
}

json_t *job_view(const char *path)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	json_t *view;

	if (dir < 0)
		return NULL;
	view = view_folder(dir, path);
	close(dir);
	return view;
}

bool view_vanished(void)
{
	return !errno || errno == ENOENT || errno == ENOTDIR;
}

int refuse_view(const char *path)
{
	int err = errno;

	if (!view_vanished())
		return refuse(EX_IOERR, "cannot read %s: %s", quoted(path), strerror(err));
	return refuse(EX_USAGE, "%s %s; filch jobs lists the job folders", quoted(path),
		      err == ENOENT ? "does not exist" : "is not a job folder");
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

struct path_list known_jobs(void)
{
	char *folder = registry_folder(), path[PATH_MAX];
	DIR *stream = folder ? opendir(folder) : NULL;
	struct path_list jobs = { 0 };
	struct dirent *entry;

	free(folder);
	if (!stream)
		return jobs;
	while ((entry = readdir(stream))) {
		ssize_t size = readlinkat(dirfd(stream), entry->d_name, path, sizeof(path));

		if (size <= 0)
			continue;
		jobs.paths = xrealloc(jobs.paths, (jobs.count + 1) * sizeof(*jobs.paths));
		jobs.paths[jobs.count++] = xformat("%.*s", (int)size, path);
	}
	closedir(stream);
	if (jobs.count)
		qsort(jobs.paths, jobs.count, sizeof(*jobs.paths), by_name);
	return jobs;
}

void known_jobs_free(struct path_list *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		free(jobs->paths[i]);
	free(jobs->paths);
}

const char *size_text(json_int_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	static char text[32];
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1024;
	snprintf(text, sizeof(text), "%.*f %s", unit ? 1 : 0, size, units[unit]);
	return text;
}

void print_json(const json_t *json)
{
	/* With all 17 digits, 0.99 would be shown as 0.98999999999999999. */
	json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	putchar('\n');
}
