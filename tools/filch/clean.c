// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "command.h"
#include "job/annex.h"
#include "job/depot.h"

static int cannot_remove(const char *path, int err)
{
	return refuse(EX_IOERR, "cannot remove %s: %s", quoted(path), strerror(-err));
}

/* The caller holds the exclusion. */
static int remove_files(int dir, const char *path)
{
	struct folder_survey survey;
	int err = folder_survey(dir, &survey);
	char real[PATH_MAX];

	if (survey.foreign) {
		say("%s holds other files than a job's, such as %s; nothing was removed, so move them first",
		    quoted(path), quoted(survey.foreign));
		free(survey.foreign);
		return EX_DATAERR;
	}
	if (!err && !realpath(path, real))
		err = -errno;
	/* The stores first: only the folder knows where they are. */
	if (!err) {
		depots_release_job(real);
		err = folder_empty(dir);
	}
	if (err)
		return cannot_remove(path, err);
	registry_forget(real);
	/* It may be a mount point, or in a folder that is not ours. */
	if (rmdir(real))
		printf("emptied %s, which stays: %m\n", quoted(path));
	else
		printf("removed %s, %s\n", quoted(path), size_text((json_int_t)survey.bytes));
	return 0;
}

static bool is_finished(const char *path)
{
	json_t *view = job_view(path);
	bool finished = view && view_is(view, JOB_FINISHED);

	json_decref(view);
	return finished;
}

static int remove_job(const char *path, bool only_finished)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), status;

	if (dir < 0)
		return cannot_remove(path, -errno);
	status = folder_take(dir, path) ?: annexes_await(dir, path);
	/* It may have been started over since the caller looked. */
	if (!status && (!only_finished || is_finished(path)))
		status = remove_files(dir, path);
	close(dir);
	return status;
}

static int clean_named(char **paths)
{
	int status = 0;

	for (; *paths; paths++) {
		json_t *view = job_view(*paths);
		int failed = view ? remove_job(*paths, false) : refuse_view(*paths);

		json_decref(view);
		status = status ? status : failed;
	}
	return status;
}

static int clean_known(bool remove_finished)
{
	struct path_list jobs = known_jobs();
	size_t finished = 0, others = 0;
	int status = 0;

	for (size_t i = 0; i < jobs.count; i++) {
		const char *path = jobs.paths[i];
		json_t *view = job_view(path);
		int failed = 0;

		if (!view && view_vanished()) {
			registry_forget(path);
			printf("forgot %s, which is gone\n", quoted(path));
		} else if (!view) {
			failed = refuse_view(path);
		} else if (!view_is(view, JOB_FINISHED)) {
			others++;
		} else if (remove_finished) {
			failed = remove_job(path, true);
		} else {
			finished++;
		}
		json_decref(view);
		status = status ? status : failed;
	}
	if (finished)
		printf("kept %zu finished: remove with filch clean --finished\n", finished);
	if (others)
		printf("kept %zu unfinished: see filch jobs, and remove with filch clean JOB\n",
		       others);
	if (!jobs.count)
		puts("no jobs");
	known_jobs_free(&jobs);
	return status;
}

int command_clean(int argc, char **argv)
{
	bool finished;
	int status = parse_flag(argc, argv, "finished", &finished);

	if (status != GO_ON)
		return status;
	if (finished && optind < argc)
		return refuse(EX_USAGE, "clean takes --finished or job folders, not both");
	return optind < argc ? clean_named(argv + optind) : clean_known(finished);
}
