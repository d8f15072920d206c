// SPDX-License-Identifier: MIT
/*
 * The order keeps every fact within a resume's reach: job.json names a store before anything is
 * moved there, and nothing is removed until all the new replicas are durable.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "check.h"
#include "job/annex.h"
#include "job/manifest.h"
#include "store/merge.h"

/* Facts are good only under the manifest that they were written with, so only equals are merged. */
struct batch {
	char *manifest;
	struct merge_source *sources;
	size_t count, room;
};

struct repair {
	struct audit *audit;
	int dir;
	const struct roster *goal;
	struct batch *batches;
	size_t count, room;
};

/* @manifest as text, to be freed, with the stores and the reliability of @roster. */
static char *reissue(const struct repair *repair, const json_t *manifest,
		     const struct roster *roster)
{
	json_t *json = json_deep_copy(manifest);
	struct roster own, mixed = *roster;
	char *text;

	roster_read(&own, manifest);
	mixed.home = own.home ?: roster->stores.count ? (char *)repair->audit->top : NULL;
	mixed.writer = own.writer;
	mixed.lineage = own.lineage;
	/* A guest's manifest tells of the stores of its own node. */
	if (!own.home || !repair->audit->roster.home ||
	    !strcmp(own.home, repair->audit->roster.home))
		roster_write(&mixed, json);
	text = manifest_reseal(json);
	roster_free(&own);
	return text;
}

static int remember(const struct repair *repair, const struct roster *roster)
{
	char *text = reissue(repair, repair->audit->manifest, roster);
	json_t *now = manifest_at(repair->audit->top);
	struct roster before;
	int err = 0;

	roster_read(&before, now);
	if (!roster_same(&before, roster))
		err = folder_write(repair->dir, JOB_MANIFEST, text, true);
	roster_free(&before);
	json_decref(now);
	free(text);
	return err ? refuse(EX_IOERR, "cannot write %s/" JOB_MANIFEST ": %s; mend that",
			    quoted(path_short(repair->audit->top)), strerror(-err)) :
		     0;
}

/* Without stores, a folder's segments stay where they are. */
static bool moves(const struct repair *repair, const struct copy *copy)
{
	return !copy->reading.status && (copy->id || repair->goal->stores.count);
}

static void add_source(struct repair *repair, const struct copy *copy)
{
	char *manifest = reissue(repair, copy->manifest, repair->goal);
	struct batch *batch;
	size_t at = 0;

	while (at < repair->count && strcmp(repair->batches[at].manifest, manifest) != 0)
		at++;
	if (at == repair->count) {
		repair->batches = xgrow(repair->batches, at, &repair->room, sizeof(*batch));
		repair->batches[repair->count++] = (struct batch){ .manifest = manifest };
	} else {
		free(manifest);
	}
	batch = &repair->batches[at];
	batch->sources = xgrow(batch->sources, batch->count, &batch->room, sizeof(*batch->sources));
	batch->sources[batch->count++] = (struct merge_source){ copy->site, copy->id };
}

static void gather_batches(struct repair *repair)
{
	const struct place *place;

	for_each_place(place, repair->audit)
		for (size_t i = 0; i < place->nr_copies; i++) {
			const struct copy *copy = &place->copies[i];
			const struct store_summary *summary = &copy->reading.summary;

			if (moves(repair, copy) && copy->manifest &&
			    (summary->facts || (copy->id && summary->whole)))
				add_source(repair, copy);
		}
}

static int write_failed(const char *path, int err)
{
	if (err == -ESTALE)
		return refuse(EX_IOERR, "a replica could not be read a second time; try again");
	return refuse(EX_IOERR, "cannot write to %s: %s", quoted(path_short(path)),
		      errand_strerror(err));
}

static int fill(const struct repair *repair, const char *path)
{
	int err = 0;

	for (size_t i = 0; !err && i < repair->count; i++) {
		const struct batch *batch = &repair->batches[i];

		err = store_merge(&(struct site){ .path = path }, repair->audit->key,
				  batch->manifest, batch->sources, batch->count);
	}
	if (err)
		write_failed(path, err);
	return err;
}

/* A store that fails is left out, and the choice made again. */
static int fill_stores(const struct repair *repair)
{
	const struct store_list *list = &repair->goal->stores;
	struct candidate *stores = audit_candidates(repair->audit, list);
	double wanted = repair->goal->reliability ? repair->goal->reliability : RELIABILITY_DEFAULT;
	bool *filled = xalloc(list->count * sizeof(*filled));
	struct placement placement;
	int err;

	do {
		placement = (struct placement){ 0 };
		placement_choose(&placement, wanted, stores, list->count);
		err = 0;
		for (unsigned int i = 0; !err && i < placement.count; i++) {
			size_t at = placement.replica[i];
			struct place *place = audit_place(repair->audit, list->specs[at].path);

			if (depot_is_former(place->depot, &repair->goal->lineage))
				depot_release(place->depot);
			err = filled[at] ? 0 : fill(repair, place->site.path);
			filled[at] = stores[at].up = !err;
			/* It is one replica more than we could write, so it keeps what it has. */
			place->state = err ? PLACE_UNREADABLE : place->state;
		}
	} while (err && err != -ESTALE);
	free(filled);
	free(stores);
	if (!placement.count)
		return refuse(
			EX_IOERR,
			"none of the stores of %s can be used; mend one, or add one with --store",
			quoted(path_short(repair->audit->top)));
	return err ? EX_IOERR : 0;
}

static int fill_folder(const struct repair *repair)
{
	char *guests = xformat("%s/" JOB_GUESTS, repair->audit->top);
	const struct place *place;
	int err = 0;

	for_each_place(place, repair->audit) {
		if (err || place->depot || !place->copies->manifest ||
		    place->copies->reading.status ||
		    (place->state != PLACE_DAMAGED && place->state != PLACE_UNFINISHED))
			continue;
		err = store_merge(&place->site, repair->audit->key, NULL,
				  &(struct merge_source){ &place->site, 0 }, 1);
		if (err)
			write_failed(place->site.path, err);
	}
	if (!err && repair->count) {
		mkdirat(repair->dir, JOB_GUESTS, 0700);
		err = fill(repair, guests);
	}
	free(guests);
	return err ? EX_IOERR : 0;
}

static int retire(const struct repair *repair, const struct copy *copy)
{
	const char *annex = path_beneath(copy->site->path, repair->audit->top);

	if (copy->id)
		return scout_remove(copy->site, repair->audit->key, copy->id);
	return *annex ? annex_remove(repair->dir, annex + (*annex == '/')) :
			store_remove(repair->dir);
}

static void clear(const struct repair *repair, struct place *place)
{
	bool emptied = true;

	for (size_t i = 0; i < place->nr_copies; i++) {
		const struct copy *copy = &place->copies[i];
		bool goes = moves(repair, copy) || (!copy->manifest && !copy->reading.status);
		int err = goes ? retire(repair, copy) : 0;

		if (err)
			say("cannot remove an old replica from %s: %s; it stays",
			    quoted(path_short(place->site.path)), errand_strerror(err));
		emptied &= goes && !err;
	}
	if (emptied && place->depot && place->depot->kind == DEPOT_STORE &&
	    depot_is_of(place->depot, repair->audit->key) &&
	    !store_list_find(&repair->goal->stores, place->site.path))
		depot_release(place->depot);
}

int repair(struct audit *audit, int dir, const struct roster *goal)
{
	struct repair repair = { .audit = audit, .dir = dir, .goal = goal };
	int status = remember(&repair, &audit->roster);
	struct place *place;

	gather_batches(&repair);
	if (!status)
		status = goal->stores.count ? fill_stores(&repair) : fill_folder(&repair);
	for_each_place(place, audit)
		if (!status && place->state <= PLACE_DAMAGED)
			clear(&repair, place);
	if (!status)
		status = remember(&repair, goal);
	for (size_t i = 0; i < repair.count; i++) {
		free(repair.batches[i].manifest);
		free(repair.batches[i].sources);
	}
	free(repair.batches);
	return status;
}
