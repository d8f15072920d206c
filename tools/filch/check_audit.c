// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "job/annex.h"
#include "job/manifest.h"

/* Reliabilities that differ by less are the same product, rounded another way. */
#define ROUNDING 1e-14

bool copy_is_damaged(const struct copy *copy)
{
	const struct store_summary *summary = &copy->reading.summary;

	return copy->reading.status || summary->bad_bytes || (!copy->manifest && summary->facts);
}

static bool copy_is_whole(const struct copy *copy)
{
	return copy->manifest && copy->reading.summary.whole && !copy_is_damaged(copy);
}

static struct place *add_place(struct audit *audit, struct depot *depot, const char *path)
{
	struct place *place = xalloc(sizeof(*place));

	place->depot = depot;
	place->site.path = xformat("%s", path);
	place->copies = xalloc((depot ? depot->look.areas.count : 1) * sizeof(*place->copies));
	audit->places = xgrow(audit->places, audit->count, &audit->room, sizeof(void *));
	return audit->places[audit->count++] = place;
}

/* Returns false if the store hangs. */
static bool add_copy(struct audit *audit, struct place *place, uint64_t id, json_t *manifest)
{
	struct copy *copy = &place->copies[place->nr_copies++];
	const struct store_summary *summary = &copy->reading.summary;

	*copy = (struct copy){ .site = &place->site, .id = id };
	if (manifest_key(manifest) == audit->key)
		copy->manifest = json_incref(manifest);
	scout_read(copy->site, audit->key, id, &copy->reading);
	place->records += summary->facts;
	place->bytes += summary->bytes;
	place->bad_bytes += summary->bad_bytes;
	if (id && summary->whole && manifest_generation(copy->manifest) > audit->generation)
		audit->generation = manifest_generation(copy->manifest);
	return !copy->reading.hung;
}

static int add_annex(int dir, const char *name, void *arg)
{
	struct audit *audit = arg;
	char *path = xformat("%s/%s", audit->top, name);
	json_t *manifest;

	manifest_read(dir, &manifest);
	/* One of an earlier job, which outlasted --fresh under a lock, is never loaded. */
	if (!manifest || manifest_key(manifest) == audit->key)
		add_copy(audit, add_place(audit, NULL, path), 0, manifest);
	json_decref(manifest);
	free(path);
	return 0;
}

static void add_annexes(struct audit *audit)
{
	DIR *top = opendir(audit->top);

	if (!top)
		return;
	annexes_visit(dirfd(top), add_annex, audit);
	closedir(top);
}

static void add_depot(struct audit *audit, struct depot *depot)
{
	const struct site_areas *areas = &depot->look.areas;
	bool ours = depot_is_of(depot, audit->key) && !depot->newer;
	struct place *place;

	if (!ours && depot->kind == DEPOT_HINT)
		return;
	place = add_place(audit, depot, depot->site.path);
	for (size_t i = 0; ours && i < areas->count; i++)
		if (!add_copy(audit, place, areas->area[i].id, depot->manifests[i]))
			break;
}

static enum place_state state_of_depot(const struct audit *audit, struct place *place)
{
	const struct depot *depot = place->depot;
	enum site_state state = depot->look.identity.state;

	if (depot->newer || state == SITE_NEWER)
		return PLACE_NEWER;
	if (state == SITE_MISSING)
		return PLACE_GONE;
	place->why = depot_trouble(depot);
	if (place->why)
		return PLACE_UNREADABLE;
	/* The next start frees it. */
	if (depot_is_former(depot, &audit->roster.lineage))
		return PLACE_EMPTY;
	return depot_is_barred(depot, audit->key) ? PLACE_FOREIGN : PLACE_EMPTY;
}

/* Only areas have rivals. A job folder's segments are all that it has. */
static bool is_current(const struct audit *audit, const struct copy *copy)
{
	return !copy->id || manifest_generation(copy->manifest) == audit->generation;
}

static enum place_state state_of(const struct audit *audit, struct place *place)
{
	bool damaged = false, whole = false, stale = false;

	for (size_t i = 0; i < place->nr_copies; i++) {
		const struct copy *copy = &place->copies[i];

		place->why = copy->reading.why ?: place->why;
		if (copy->reading.status == EX_DATAERR)
			return PLACE_NEWER;
		if (copy->reading.hung)
			return PLACE_UNREADABLE;
		if (!copy->manifest && copy->reading.summary.facts)
			place->why = "a manifest is missing or damaged";
		damaged |= copy_is_damaged(copy);
		whole |= copy_is_whole(copy) && is_current(audit, copy);
		stale |= copy_is_whole(copy);
	}
	if (damaged)
		return PLACE_DAMAGED;
	if (whole || stale)
		return whole ? PLACE_WHOLE : PLACE_STALE;
	if (place->records)
		return PLACE_UNFINISHED;
	return place->depot ? state_of_depot(audit, place) : PLACE_EMPTY;
}

struct place *audit_place(const struct audit *audit, const char *path)
{
	struct place *place;

	for_each_place(place, audit)
		if (!strcmp(place->site.path, path))
			return place;
	return NULL;
}

struct candidate *audit_candidates(const struct audit *audit, const struct store_list *list)
{
	struct candidate *stores = xalloc(list->count * sizeof(*stores));
	struct device *devices = xalloc(list->count * sizeof(*devices));

	for (size_t i = 0; i < list->count; i++) {
		const struct place *place = audit_place(audit, list->specs[i].path);

		devices[i] = place->depot->look.device;
		stores[i].up = place->state <= PLACE_DAMAGED;
		stores[i].load = LOAD_UNKNOWN;
	}
	device_candidates(list->specs, devices, list->count, 0, stores);
	free(devices);
	return stores;
}

static bool agree(const json_t *a, const json_t *b, const char *member)
{
	return json_equal(json_object_get(a, member), json_object_get(b, member));
}

/* Count the stores that have a whole copy of the facts of the node that wrote @manifest. */
static void weigh_writer(struct audit *audit, struct candidate *stores, const json_t *manifest)
{
	const struct store_list *list = &audit->roster.stores;
	unsigned int replicas = 0;
	double held;

	for (size_t i = 0; i < list->count; i++) {
		const struct place *place = audit_place(audit, list->specs[i].path);
		bool holds = false;

		for (size_t j = 0; j < place->nr_copies; j++)
			holds |= copy_is_whole(&place->copies[j]) &&
				 agree(place->copies[j].manifest, manifest, "writer");
		stores[i].holds = holds ? HOLDS_SHADOW : HOLDS_NOTHING;
		replicas += holds;
	}
	held = placement_held(stores, list->count);
	if (!audit->replicas || held < audit->held ||
	    (held == audit->held && replicas < audit->replicas)) {
		audit->replicas = replicas;
		audit->held = held;
	}
}

/* The worst-kept node of the latest start counts. A guest has its other replicas elsewhere. */
static void weigh_writers(struct audit *audit, struct candidate *stores, bool guests)
{
	const struct place *place;

	for_each_place(place, audit) {
		if (!store_list_find(&audit->roster.stores, place->site.path))
			continue;
		for (size_t i = 0; i < place->nr_copies; i++) {
			const struct copy *copy = &place->copies[i];

			if (copy_is_whole(copy) && is_current(audit, copy) &&
			    (guests || agree(copy->manifest, audit->manifest, "home")))
				weigh_writer(audit, stores, copy->manifest);
		}
	}
}

/* Nobody asked for the default, so it is missed only if the job's stores once gave more. */
static void weigh_stores(struct audit *audit)
{
	const struct store_list *list = &audit->roster.stores;
	struct candidate *stores = audit_candidates(audit, list);
	struct placement best = { 0 };
	bool all_up = true;

	placement_choose(&best, audit->wanted, stores, list->count);
	for (size_t i = 0; i < list->count; i++)
		all_up &= stores[i].up;
	weigh_writers(audit, stores, false);
	if (!audit->replicas)
		weigh_writers(audit, stores, true);
	audit->is_short = audit->held + ROUNDING < audit->wanted &&
			  (audit->roster.reliability || !all_up || audit->replicas < best.count ||
			   audit->held + ROUNDING < best.reliability);
	free(stores);
}

static void weigh_folder(struct audit *audit)
{
	const struct place *place;

	audit->replicas = 1;
	for_each_place(place, audit)
		if (!place->depot && place->state != PLACE_WHOLE && place->state != PLACE_EMPTY)
			audit->replicas = 0;
	audit->held = audit->replicas ? STORE_P_DEFAULT : 0;
	audit->is_short = !audit->replicas || audit->held + ROUNDING < audit->roster.reliability;
}

void audit_free(struct audit *audit)
{
	struct place *place;

	for_each_place(place, audit) {
		for (size_t i = 0; i < place->nr_copies; i++) {
			json_decref(place->copies[i].manifest);
			free(place->copies[i].reading.why);
		}
		free(place->copies);
		free((char *)place->site.path);
		free(place);
	}
	free(audit->places);
	depots_free(&audit->depots);
	*audit = (struct audit){ .top = audit->top,
				 .manifest = audit->manifest,
				 .roster = audit->roster,
				 .depots = audit->depots };
}

void audit_take(struct audit *audit)
{
	struct depot *depot;
	struct place *place;

	audit_free(audit);
	audit->key = manifest_key(audit->manifest);
	audit->wanted = audit->roster.reliability ? audit->roster.reliability : RELIABILITY_DEFAULT;
	depots_of_job(&audit->depots, audit->top, &audit->roster, audit->key);
	add_copy(audit, add_place(audit, NULL, audit->top), 0, audit->manifest);
	add_annexes(audit);
	for_each_depot(depot, &audit->depots)
		add_depot(audit, depot);
	for_each_place(place, audit) {
		place->state = state_of(audit, place);
		audit->damaged |= place->state == PLACE_DAMAGED;
		audit->barred |= place->state >= PLACE_FOREIGN;
	}
	if (audit->roster.stores.count)
		weigh_stores(audit);
	else
		weigh_folder(audit);
}
