// SPDX-License-Identifier: MIT
#include "check.h"

#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/units.h"
#include "command.h"
#include "job/annex.h"
#include "job/manifest.h"

#define EX_UNSOUND 1
/* A running job's compaction can look like damage, but not each time. */
#define TRIES_IF_RUNNING 8

static struct {
	const char *job;
	char top[PATH_MAX];
	bool as_json, repair, running;
	struct options opt;
	struct path_list forget;
	struct audit audit;
	struct roster goal;
} check;

static const char *const state_names[] = {
	[PLACE_WHOLE] = "whole",	   [PLACE_EMPTY] = "empty",
	[PLACE_UNFINISHED] = "unfinished", [PLACE_STALE] = "stale",
	[PLACE_DAMAGED] = "damaged",	   [PLACE_GONE] = "gone",
	[PLACE_UNREADABLE] = "unreadable", [PLACE_FOREIGN] = "foreign",
	[PLACE_NEWER] = "newer",
};

enum {
	AS_JSON = UCHAR_MAX + 1,
	REPAIR,
	FORGET,
	AS_FOR_RUN
};

static int take_forget(const char *name)
{
	struct path_list *list = &check.forget;
	char *path = path_absolute(name);

	if (!path)
		return refuse(EX_USAGE, "--forget %s: the name is too long", quoted(name));
	list->paths = xrealloc(list->paths, (list->count + 1) * sizeof(*list->paths));
	list->paths[list->count++] = path;
	return GO_ON;
}

static int read_command(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, AS_JSON },
						 { "repair", no_argument, NULL, REPAIR },
						 { "forget", required_argument, NULL, FORGET },
						 { "store", required_argument, NULL, AS_FOR_RUN },
						 { "reliability", required_argument, NULL,
						   AS_FOR_RUN },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	const char *alters = NULL;
	int code, at, status = GO_ON;

	while (status == GO_ON && (code = getopt_long(argc, argv, ":h", options, &at)) != -1) {
		check.as_json |= code == AS_JSON;
		check.repair |= code == REPAIR;
		alters = code >= FORGET ? options[at].name : alters;
		if (code == FORGET)
			status = take_forget(optarg);
		else if (code == AS_FOR_RUN)
			status = take_run_option(run_option_named(options[at].name), argv);
		else if (code <= UCHAR_MAX)
			status = code == 'h' ? print_help() : refuse_option(code, argv);
	}
	if (status != GO_ON)
		return status;
	if (argc - optind != 1)
		return refuse(EX_USAGE, "check takes one job folder; filch jobs lists them");
	if (alters && !check.repair)
		return refuse(EX_USAGE, "--%s changes the job; give --repair too", alters);
	check.job = argv[optind];
	return check.repair && options_read_stores(&check.opt) ? EX_USAGE : GO_ON;
}

static int read_manifest(int dir)
{
	struct audit *audit = &check.audit;
	enum manifest_state state;

	json_decref(audit->manifest);
	roster_free(&audit->roster);
	state = manifest_read(dir, &audit->manifest);
	roster_read(&audit->roster, audit->manifest);
	if (state == MANIFEST_OTHER_FORMAT)
		return refuse(EX_DATAERR,
			      "%s is in the format of another version of filch; use that version",
			      quoted(check.job));
	if (state != MANIFEST_GOOD)
		return refuse(
			EX_IOERR,
			"%s has no usable " JOB_MANIFEST
			"; restore it, or have filch run rebuild it from a store that --store names",
			quoted(check.job));
	return 0;
}

static int set_goal(void)
{
	struct roster *roster = &check.audit.roster, *goal = &check.goal;

	roster_read(goal, check.audit.manifest);
	roster_add(roster, &check.opt.stores);
	roster_add(goal, &check.opt.stores);
	if (check.opt.reliability)
		roster->reliability = goal->reliability = check.opt.reliability;
	for (size_t i = 0; i < check.forget.count; i++)
		if (!roster_forget(goal, check.forget.paths[i]))
			return refuse(EX_USAGE,
				      "--forget %s: %s has no such store; filch check lists them",
				      quoted(path_short(check.forget.paths[i])), quoted(check.job));
	return 0;
}

static int judge_place(const struct place *place, const struct roster *before)
{
	const char *path = place->site.path;
	bool stays = store_list_find(&check.goal.stores, path);

	if (place->depot && place->depot->kind == DEPOT_STORE && !stays)
		return 0;
	if (place->state == PLACE_NEWER && place->why)
		return refuse(EX_DATAERR, "%s; repair the job with the newer filch", place->why);
	if (place->state >= PLACE_FOREIGN || (stays && !store_list_find(&before->stores, path) &&
					      !depot_is_former(place->depot, &before->lineage)))
		return depot_refuse(place->depot, check.audit.key, check.top);
	return 0;
}

static int mend(int dir)
{
	struct audit *audit = &check.audit;
	const struct place *place;
	struct roster before;
	int status = set_goal();
	bool changes;

	if (status)
		return status;
	audit->depots.patient = true;
	audit_take(audit);
	roster_read(&before, audit->manifest);
	for_each_place(place, audit)
		status = status ?: judge_place(place, &before);
	changes = !roster_same(&before, &check.goal);
	roster_free(&before);
	if (status || !(changes || audit->damaged || audit->is_short))
		return status;
	status = repair(audit, dir, &check.goal) ?: read_manifest(dir);
	if (!status)
		audit_take(audit);
	return status;
}

static void look(void)
{
	for (int tries = check.running ? TRIES_IF_RUNNING : 1; tries; tries--) {
		audit_take(&check.audit);
		if (!check.audit.damaged)
			return;
	}
}

static bool is_sound(const struct audit *audit)
{
	return !audit->damaged && !audit->is_short && !audit->barred;
}

/* A job with stores keeps nothing in its folder. */
static bool is_shown(const struct audit *audit, const struct place *place)
{
	return place->depot || !audit->roster.stores.count || place->records ||
	       place->state > PLACE_EMPTY;
}

static const char *kind_of(const struct place *place)
{
	if (!place->depot)
		return "folder";
	return place->depot->kind == DEPOT_STORE  ? "store" :
	       place->depot->kind == DEPOT_GUESTS ? "guests" :
						    "peer";
}

static void print_as_json(const struct audit *audit)
{
	json_t *stores = json_array(), *json;
	const struct place *place;

	for_each_place(place, audit)
		if (is_shown(audit, place))
			json_array_append_new(
				stores,
				json_pack("{so ss ss so sI sI sI}", "path",
					  bytes_to_json(place->site.path), "kind", kind_of(place),
					  "state", state_names[place->state], "why",
					  place->why ? bytes_to_json(place->why) : json_null(),
					  "records", (json_int_t)place->records, "bytes",
					  (json_int_t)place->bytes, "bad_bytes",
					  (json_int_t)place->bad_bytes));
	json = json_pack("{so sb sb si sf sf so}", "job", bytes_to_json(check.top), "sound",
			 is_sound(audit), "running", check.running, "replicas", audit->replicas,
			 "reliability", audit->held, "wanted", audit->wanted, "stores", stores);
	print_json(json);
	json_decref(json);
}

static void print_as_text(const struct audit *audit)
{
	char *held = number_text(audit->held), *wanted = number_text(audit->wanted);
	const struct place *place;

	printf("replicas     %u\nreliability  %s; the %s is %s\n\n", audit->replicas, held,
	       audit->roster.reliability ? "wanted one" : "default", wanted);
	printf("%-10s  %9s  %10s  %9s  %s\n", "STATE", "RECORDS", "SIZE", "BAD BYTES", "STORE");
	for_each_place(place, audit)
		if (is_shown(audit, place))
			printf("%-10s  %9" PRIu64 "  %10s  %9" PRIu64 "  %s%s%s\n",
			       state_names[place->state], place->records,
			       size_text((json_int_t)place->bytes), place->bad_bytes,
			       quoted(path_short(place->site.path)), place->why ? ": " : "",
			       place->why ?: "");
	free(wanted);
	free(held);
}

static int sum_up(const struct audit *audit)
{
	const char *job = quoted(check.job);

	(check.as_json ? print_as_json : print_as_text)(audit);
	fflush(stdout);
	if (audit->barred)
		return refuse(
			EX_DATAERR,
			"%s has a store that is another job's, or in a newer format, and cannot resume; use the newer filch, or drop the store with --repair --forget",
			job);
	if (is_sound(audit))
		return 0;
	return refuse(
		EX_UNSOUND, "%s %s; %s", job,
		audit->damaged ? "is damaged" : "has too few whole replicas",
		check.running ?
			"a running job makes them again by itself, on the stores that it has" :
		check.repair ? "mend its stores, or add one with --store" :
			       "mend it with filch check --repair");
}

static int check_folder(int dir)
{
	int status = 0;

	if (check.repair)
		status = folder_take(dir, check.job) ?: annexes_await(dir, check.job);
	status = status ?: read_manifest(dir);
	if (!status && check.repair)
		status = mend(dir);
	else if (!status)
		look();
	return status ?: sum_up(&check.audit);
}

int command_check(int argc, char **argv)
{
	int status = read_command(argc, argv), dir;
	json_t *view;

	if (status != GO_ON)
		return status;
	view = job_view(check.job);
	if (!view)
		return refuse_view(check.job);
	check.running = !check.repair && view_is(view, JOB_RUNNING);
	json_decref(view);
	dir = open(check.job, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 || !realpath(check.job, check.top))
		return refuse_view(check.job);
	check.audit.top = check.top;
	status = check_folder(dir);
	close(dir);
	return status;
}
