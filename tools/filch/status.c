// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "command.h"
#include "job/manifest.h"

static json_int_t number(const json_t *object, const char *member)
{
	return json_integer_value(json_object_get(object, member));
}

static bool is_set(const json_t *object, const char *member)
{
	return json_is_true(json_object_get(object, member));
}

static void print_member(const json_t *member)
{
	const char *host = view_text(member, "host");

	printf("node        %s at %s%s%s%s\n", view_text(member, "id"),
	       view_text(member, "address"), *host ? " on " : "", *host ? quoted(host) : "",
	       is_set(member, "lead") ? " (lead)" : "");
}

static void print_stores(const json_t *node)
{
	const json_t *store;
	size_t i;

	json_array_foreach(json_object_get(node, "stores"), i, store) {
		char *name = bytes_from_json(json_object_get(store, "name"));
		bool lost = !strcmp(view_text(store, "role"), "lost");

		printf("%-11s %s%s\n", quoted(view_text(store, "role")), quoted(name),
		       lost || is_set(store, "whole") ? "" : " (being filled)");
		free(name);
	}
	if (i)
		printf("reliability %.12g\n",
		       json_real_value(json_object_get(node, "reliability")));
}

static void print_processes(const json_t *node, const json_t *workers)
{
	const char *id = view_text(node, "id");
	const json_t *worker;
	size_t i;

	if (*id)
		print_member(node);
	printf("driver      %lld\n", number(node, "pid"));
	if (*view_text(node, "detector"))
		printf("detector    %s\n", quoted(view_text(node, "detector")));
	if (number(node, "agent"))
		printf("agent       %lld\n", number(node, "agent"));
	if (number(node, "lease_agent"))
		printf("lease agent %lld\n", number(node, "lease_agent"));
	print_stores(node);
	json_array_foreach(workers, i, worker)
		if (!strcmp(view_text(worker, "node"), id))
			printf("worker %-4lld %lld%s\n", number(worker, "id"),
			       number(worker, "pid"), is_set(worker, "master") ? " (master)" : "");
}

static bool is_among(const json_t *member, const json_t *nodes)
{
	const json_t *node;
	size_t i;

	json_array_foreach(nodes, i, node)
		if (!strcmp(view_text(node, "id"), view_text(member, "id")))
			return true;
	return false;
}

static void print_nodes(const json_t *view)
{
	const json_t *nodes = json_object_get(view, "nodes"), *node;
	size_t i;

	json_array_foreach(nodes, i, node)
		print_processes(node, json_object_get(view, "workers"));
	json_array_foreach(json_object_get(view, "members"), i, node)
		if (!is_among(node, nodes))
			print_member(node);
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
	print_nodes(view);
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
