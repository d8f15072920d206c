// SPDX-License-Identifier: MIT
#include "job/recall.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "job/heirloom.h"
#include "job/inputs.h"
#include "job/manifest.h"
#include "pool/pool.h"

static bool joins(const struct recall *recall)
{
	return recall->guest && !recall->guest->stands_in;
}

static const char *top_of(const struct recall *recall)
{
	return recall->guest && recall->guest->top ? recall->guest->top : recall->opt->job;
}

static void open_pool(struct recall *recall, const char *remembered)
{
	const struct options *opt = recall->opt;
	const char *path = opt->pool ?: remembered;

	/* Even to open a pool alters it. */
	if (!path || opt->replay || recall->pool)
		return;
	if (opt->pool || !pool_open_store(path))
		recall->pool = depots_add_pool(&recall->depots, path);
	if (opt->pool ? !!recall->pool : !opt->fresh)
		recall->roster.pool = recall->roster.pool ?: xformat("%s", path);
}

/* Take over what recall->before has chosen. */
static void remember(struct recall *recall)
{
	const struct roster *before = &recall->before;

	depots_add_stores(&recall->depots, &before->stores, DEPOT_STORE);
	if (recall->opt->fresh)
		return;
	roster_add(&recall->roster, &before->stores);
	recall->roster.reliability = before->reliability;
}

static void read_top(struct recall *recall)
{
	json_t *manifest = manifest_at(recall->guest->top);

	roster_free(&recall->before);
	roster_read(&recall->before, manifest);
	json_decref(manifest);
}

static json_t *inherit(struct recall *recall)
{
	json_t *manifest = heirloom_find(&recall->depots, recall->roster.home, recall->opt->fresh,
					 &recall->source);

	if (!manifest)
		return NULL;
	roster_read(&recall->before, manifest);
	/* A node with another folder, or none, has stores of its own. They are read as hints. */
	if (json_object_get(manifest, "host") &&
	    (!recall->opt->job || strcmp(recall->before.home ?: "", recall->roster.home) != 0)) {
		recall->roster.reliability = recall->opt->fresh ? 0 : recall->before.reliability;
		return manifest;
	}
	remember(recall);
	open_pool(recall, recall->before.pool);
	return manifest;
}

static void drop_job(struct recall *recall, json_t **saved)
{
	uint64_t key = manifest_key(*saved);

	/* A joiner must not free its cluster's stores, nor a copied folder those of its original.
	 */
	if (!(recall->guest && recall->guest->key == key) &&
	    (recall->source || !roster_lives_elsewhere(*saved, recall->roster.home)))
		recall->dropped = key;
	recall->source = NULL;
	json_decref(*saved);
	*saved = NULL;
}

void recall_find(struct recall *recall, json_t **saved)
{
	const struct options *opt = recall->opt;
	bool in_annex = recall->guest && recall->guest->top;
	char home[PATH_MAX] = "";

	if (top_of(recall))
		path_real(home, top_of(recall));
	recall->roster.home = xformat("%s", home);
	recall->depots.patient = !joins(recall) && !opt->replay;
	roster_read(&recall->before, *saved);
	if (in_annex && !*saved)
		read_top(recall);
	depots_add_stores(&recall->depots, &opt->stores, DEPOT_STORE);
	if (!in_annex || !joins(recall))
		remember(recall);
	open_pool(recall, in_annex ? NULL : recall->before.pool);
	if (!*saved && !recall->guest)
		*saved = inherit(recall);
	if (top_of(recall) && !(in_annex && joins(recall)))
		depots_add_folder(&recall->depots, top_of(recall));
	if (joins(recall))
		depots_look(&recall->depots);
	else
		depots_follow(&recall->depots,
			      recall->guest ? recall->guest->key : manifest_key(*saved));
	if (opt->fresh && *saved)
		drop_job(recall, saved);
}

static void trace_lineage(struct recall *recall, uint64_t key)
{
	struct job_lineage *lineage = &recall->roster.lineage;
	const struct depot *depot;

	*lineage = joins(recall) ? recall->guest->lineage : recall->before.lineage;
	if (joins(recall))
		return;
	if (recall->dropped) {
		memmove(lineage->former + 1, lineage->former,
			sizeof(lineage->former) - sizeof(*lineage->former));
		lineage->former[0] = recall->dropped;
	}
	for_each_depot(depot, &recall->depots)
		for (size_t i = 0; depot_is_of(depot, key) && i < depot->look.areas.count; i++)
			if (manifest_generation(depot->manifests[i]) > lineage->generation)
				lineage->generation = manifest_generation(depot->manifests[i]);
	lineage->generation++;
}

/* A joiner has the cluster's lineage, which knows nothing of the job that its own folder had. */
static bool is_left_over(const struct recall *recall, const struct depot *depot)
{
	return depot_is_former(depot, &recall->roster.lineage) ||
	       depot_is_former(depot, &(struct job_lineage){ .former = { recall->dropped } });
}

static int judge_store(const struct recall *recall, const struct depot *depot, uint64_t key)
{
	const char *path = depot->site.path;
	bool known = !recall->opt->fresh && store_list_find(&recall->before.stores, path);
	int status;

	if (is_left_over(recall, depot) || (known && !depot_is_barred(depot, key)))
		return 0;
	status = depot_refuse(depot, key, top_of(recall));
	if (status && known && !recall->source && top_of(recall))
		say("to go on without that store: filch check --repair --forget %s %s",
		    quoted(path), quoted(path_short(top_of(recall))));
	return status;
}

int recall_judge(struct recall *recall, uint64_t key)
{
	const struct options *opt = recall->opt;
	struct roster *roster = &recall->roster;
	const struct depot *depot;
	int status = 0;

	roster_add(roster, &opt->stores);
	roster->reliability = opt->reliability ? opt->reliability : roster->reliability;
	roster->writer = random_u64();
	trace_lineage(recall, key);
	for_each_depot(depot, &recall->depots) {
		if (!status && store_list_find(&roster->stores, depot->site.path))
			status = judge_store(recall, depot, key);
		/* For an --input that has a store below it. */
		if (!depot_trouble(depot) && (depot->kind != DEPOT_HINT || depot_is_of(depot, key)))
			inputs_excuse(depot->site.path);
	}
	/* No other place gets a copy of this manifest, so it stays as it always was. */
	if (!roster->stores.count && !roster->pool && !opt->cluster) {
		free(roster->home);
		roster->home = NULL;
	}
	return status;
}

void recall_settle(struct recall *recall, uint64_t key)
{
	struct depot *depot;

	for_each_depot(depot, &recall->depots) {
		bool used = store_list_find(&recall->roster.stores, depot->site.path);
		bool lost = depot->kind == DEPOT_STORE && depot_trouble(depot);
		/* A pool is scratch to all but its job, and holds little that the stores lack. */
		bool taken = depot->kind == DEPOT_POOL && recall->roster.pool &&
			     depot->look.identity.state == SITE_OWNED && !depot_is_of(depot, key);

		if (lost && used)
			say("cannot use the store %s: %s; the job goes on without it until it is back",
			    quoted(path_short(depot->site.path)), depot_trouble(depot));
		else if (!recall->opt->replay && depot->kind != DEPOT_GUESTS &&
			 (taken || is_left_over(recall, depot) || (lost && recall->dropped)))
			depot_release(depot);
	}
}
