// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/path.h"
#include "command.h"
#include "job/manifest.h"

static json_int_t number(const json_t *object, const char *member)
{
	return json_integer_value(json_object_get(object, member));
}

static void print_processes(const json_t *view)
{
	const json_t *nodes = json_object_get(view, "nodes");
	const json_t *workers = json_object_get(view, "workers");
	const json_t *node, *worker;
	size_t i;

	json_array_foreach(nodes, i, node) {
		printf("driver      %lld\n", number(node, "pid"));
		if (number(node, "agent"))
			printf("agent       %lld\n", number(node, "agent"));
	}
	json_array_foreach(workers, i, worker)
		printf("worker %-4lld %lld%s\n", number(worker, "id"), number(worker, "pid"),
		       json_is_true(json_object_get(worker, "master")) ? " (master)" : "");
}

static void print_counts(const json_t *counts)
{
	printf("steals      %lld\n", number(counts, "steals"));
	printf("facts       %lld, %s stored\n", number(counts, "facts"),
	       size_text(number(counts, "bytes_stored")));
	printf("failures    %lld\n", number(counts, "failures"));
	printf("reused      %lld results, %.3f s\n", number(counts, "reused"),
	       (double)number(counts, "reused_ns") / SEC);
	printf("redone      %.3f s\n", (double)number(counts, "redone_ns") / SEC);
}

static void print_view(const json_t *view, const char *path)
{
	char *command = words_from_json(json_object_get(view, "command"), 0);
	char *folder = bytes_from_json(json_object_get(view, "folder"));

	printf("job         %s, %s\n", quoted(path), size_text(number(view, "bytes")));
	printf("state       %s\n", quoted(view_text(view, "state")));
	if (*command)
		printf("command     %s\nstarted in  %s\n", command, quoted(folder));
	else
		printf("command     unknown: %s is missing or unusable\n", JOB_MANIFEST);
	printf("protection  %s\n", quoted(view_text(view, "protection")));
	print_processes(view);
	print_counts(json_object_get(view, "counts"));
	free(folder);
	free(command);
}

int command_status(int argc, char **argv)
{
	bool as_json;
	int status = parse_flag(argc, argv, "json", &as_json);
	json_t *view;

	if (status != GO_ON)
		return status;
	if (argc - optind != 1)
		return refuse(EX_USAGE, "status takes one job folder; filch jobs lists them");
	view = job_view(argv[optind]);
	if (!view)
		return refuse_view(argv[optind]);
	if (as_json)
		print_json(view);
	else
		print_view(view, argv[optind]);
	json_decref(view);
	return 0;
}
