// SPDX-License-Identifier: MIT
#include "job/depot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/annex.h"
#include "job/manifest.h"
#include "pool/pool.h"

struct depot *depots_find(const struct depots *depots, const char *path)
{
	struct depot *depot;

	for_each_depot(depot, depots)
		if (!strcmp(depot->site.path, path))
			return depot;
	return NULL;
}

static struct depot *add(struct depots *depots, const char *path, enum depot_kind kind)
{
	struct depot *depot = depots_find(depots, path);

	if (!depot) {
		depot = xalloc(sizeof(*depot));
		depot->site.path = xformat("%s", path);
		depot->kind = DEPOT_HINT;
		depots->all = xgrow(depots->all, depots->count, &depots->room, sizeof(void *));
		depots->all[depots->count++] = depot;
	}
	if (depot->kind == DEPOT_HINT)
		depot->kind = kind;
	return depot;
}

void depots_add_stores(struct depots *depots, const struct store_list *stores, enum depot_kind kind)
{
	for (size_t i = 0; i < stores->count; i++)
		add(depots, stores->specs[i].path, kind);
}

static void add_hints(struct depots *depots, const json_t *manifest)
{
	struct roster roster;

	roster_read(&roster, manifest);
	depots_add_stores(depots, &roster.stores, DEPOT_HINT);
	roster_free(&roster);
}

static int add_annex(int dir, const char *name, void *depots)
{
	json_t *manifest;

	(void)name;
	manifest_read(dir, &manifest);
	add_hints(depots, manifest);
	json_decref(manifest);
	return 0;
}

void depots_add_folder(struct depots *depots, const char *top)
{
	int dir = open(top, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char *guests = xformat("%s/" JOB_GUESTS, top);

	if (dir >= 0) {
		if (!faccessat(dir, JOB_GUESTS, F_OK, 0))
			add(depots, guests, DEPOT_GUESTS);
		annexes_visit(dir, add_annex, depots);
		close(dir);
	}
	free(guests);
}

struct depot *depots_add_pool(struct depots *depots, const char *path)
{
	struct depot *depot;
	struct site site;
	size_t size;
	void *start = pool_store(&size);

	if (!start || site_in_memory(&site, path, start, size))
		return NULL;
	depot = add(depots, path, DEPOT_POOL);
	depot->site.memory = site.memory;
	return depot;
}

static void parse_manifests(struct depot *depot)
{
	const struct site_areas *areas = &depot->look.areas;

	depot->manifests = xalloc(areas->count * sizeof(json_t *));
	for (size_t i = 0; i < areas->count; i++) {
		const char *text = areas->area[i].manifest ?: "";

		depot->newer |= manifest_parse(text, strlen(text), &depot->manifests[i]) ==
				MANIFEST_OTHER_FORMAT;
	}
}

void depots_look(struct depots *depots)
{
	struct errand *errands = xalloc(depots->count * sizeof(*errands));

	for (size_t i = 0; i < depots->count; i++)
		if (!depots->all[i]->looked)
			scout_send(&errands[i], &depots->all[i]->site, depots->patient);
	for (size_t i = 0; i < depots->count; i++) {
		struct depot *depot = depots->all[i];

		if (depot->looked)
			continue;
		scout_hear(&errands[i], &depot->look);
		parse_manifests(depot);
		depot->looked = true;
	}
	free(errands);
}

void depots_follow(struct depots *depots, uint64_t key)
{
	for (size_t at = 0; at < depots->count;) {
		depots_look(depots);
		for (size_t known = depots->count; at < known; at++) {
			const struct depot *depot = depots->all[at];

			for (size_t i = 0; depot_is_of(depot, key) && i < depot->look.areas.count;
			     i++)
				add_hints(depots, depot->manifests[i]);
		}
	}
}

void depots_of_job(struct depots *depots, const char *top, const struct roster *roster,
		   uint64_t key)
{
	depots_add_stores(depots, &roster->stores, DEPOT_STORE);
	depots_add_folder(depots, top);
	depots_follow(depots, key);
}

/* The stores of a folder that was copied stay its original's. */
void depots_release_job(const char *top)
{
	json_t *manifest = manifest_at(top);
	uint64_t key = manifest_key(manifest);
	struct depots depots = { 0 };
	struct roster roster;
	struct depot *depot;

	roster_read(&roster, manifest);
	if (manifest && !roster_lives_elsewhere(manifest, top)) {
		if (roster.pool && !pool_open_store(roster.pool))
			depots_add_pool(&depots, roster.pool);
		depots_of_job(&depots, top, &roster, key);
	}
	for_each_depot(depot, &depots)
		if ((depot_is_of(depot, key) && !depot->newer) ||
		    depot_is_former(depot, &roster.lineage) ||
		    (depot->kind == DEPOT_STORE && depot_trouble(depot)))
			depot_release(depot);
	depots_free(&depots);
	roster_free(&roster);
	json_decref(manifest);
}

static void forget_areas(struct depot *depot)
{
	for (size_t i = 0; i < depot->look.areas.count; i++)
		json_decref(depot->manifests[i]);
	site_areas_free(&depot->look.areas);
}

void depots_free(struct depots *depots)
{
	struct depot *depot;

	for_each_depot(depot, depots) {
		forget_areas(depot);
		free(depot->manifests);
		free((char *)depot->site.path);
		free(depot);
	}
	free(depots->all);
	*depots = (struct depots){ .patient = depots->patient };
}

bool depot_is_of(const struct depot *depot, uint64_t key)
{
	return depot->look.identity.state == SITE_OWNED && depot->look.identity.key == key;
}

bool depot_is_former(const struct depot *depot, const struct job_lineage *lineage)
{
	for (size_t i = 0; i < JOB_FORMER_MAX; i++)
		if (lineage->former[i] && depot_is_of(depot, lineage->former[i]))
			return !depot->newer;
	return false;
}

bool depot_is_barred(const struct depot *depot, uint64_t key)
{
	enum site_state state = depot->look.identity.state;

	return depot->newer || state == SITE_NEWER ||
	       (state == SITE_OWNED && !depot_is_of(depot, key));
}

const char *depot_trouble(const struct depot *depot)
{
	const struct site_identity *identity = &depot->look.identity;

	if (identity->state == SITE_BLANK || identity->state == SITE_OWNED)
		return NULL;
	return identity->state == SITE_MISSING ? "It is gone" : errand_strerror(-identity->error);
}

int depot_refuse(const struct depot *depot, uint64_t key, const char *top)
{
	const char *path = depot->site.path;

	if (depot->look.missing)
		return store_path_refuse(path, depot->look.missing);
	if (top && path_beneath(path, top))
		return refuse(EX_USAGE,
			      "--store %s: that is in the job folder; name one outside it",
			      quoted(path_short(path)));
	if (depot->newer)
		return refuse(
			EX_DATAERR,
			"the store %s has a manifest in a newer format; use the newer filch, or name another store",
			quoted(path));
	return site_refuse(&depot->site, &depot->look.identity, key);
}

bool depot_release(struct depot *depot)
{
	const char *why = depot_trouble(depot);
	int err = why ? 0 : scout_remove(&depot->site, depot->look.identity.key, 0);

	if (err)
		why = err == -EBUSY ? "A process still writes to it" : errand_strerror(err);
	if (why) {
		say("cannot free the store %s: %s; what the job has left there stays",
		    quoted(path_short(depot->site.path)), why);
		return false;
	}
	forget_areas(depot);
	depot->look.identity = (struct site_identity){ .state = SITE_BLANK };
	return true;
}
