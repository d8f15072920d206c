// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "command.h"
#include "job/manifest.h"

static char *job_word(const json_t *view)
{
	char *path = bytes_from_json(json_object_get(view, "job")), *word = quote(path);

	free(path);
	return word;
}

static void print_table(const json_t *views)
{
	int width = (int)strlen("JOB");
	const json_t *view;
	size_t i;

	json_array_foreach(views, i, view) {
		char *job = job_word(view);

		if ((int)strlen(job) > width)
			width = (int)strlen(job);
		free(job);
	}
	printf("%-8s  %10s  %-*s  %s\n", "STATE", "SIZE", width, "JOB", "COMMAND");
	json_array_foreach(views, i, view) {
		char *command = words_from_json(json_object_get(view, "command"), 0);
		char *job = job_word(view);

		printf("%-8s  %10s  %-*s  %s\n", quoted(view_text(view, "state")),
		       size_text(json_integer_value(json_object_get(view, "bytes"))), width, job,
		       command);
		free(job);
		free(command);
	}
}

int command_jobs(int argc, char **argv)
{
	bool as_json;
	int status = parse_flag(argc, argv, "json", &as_json);
	struct path_list jobs;
	json_t *views;

	if (status != GO_ON)
		return status;
	if (optind < argc)
		return refuse(EX_USAGE, "jobs takes no argument such as %s; see filch --help",
			      quoted(argv[optind]));
	status = 0;
	jobs = known_jobs();
	views = json_array();
	for (size_t i = 0; i < jobs.count; i++) {
		json_t *view = job_view(jobs.paths[i]);

		if (view)
			json_array_append_new(views, view);
		else if (!view_vanished())
			status = refuse_view(jobs.paths[i]);
	}
	if (as_json)
		print_json(views);
	else if (json_array_size(views))
		print_table(views);
	else
		puts("no jobs; filch run --job DIR starts one");
	json_decref(views);
	known_jobs_free(&jobs);
	return status;
}
