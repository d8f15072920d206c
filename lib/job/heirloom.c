// SPDX-License-Identifier: MIT
#include "job/heirloom.h"

#include <stdlib.h>
#include <string.h>

#include "job/manifest.h"
#include "job/program.h"

struct pick {
	json_t *manifest;
	const struct depot *depot;
	bool ours; /* some manifest of the job was written for this folder */
};

static bool says(const json_t *manifest, const char *member, const char *text)
{
	char *bytes = bytes_from_json(json_object_get(manifest, member));
	bool same = !strcmp(bytes, text);

	free(bytes);
	return same;
}

/* Among the nodes of one start, ours knows best which files are here. */
static uint64_t rank(const json_t *manifest, const char *home)
{
	return 4 * manifest_generation(manifest) + (says(manifest, "home", home) ? 2 : 0) +
	       says(manifest, "host", job_host());
}

static void pick_from(struct pick *pick, const struct depot *depot, const char *home)
{
	for (size_t i = 0; i < depot->look.areas.count; i++) {
		json_t *manifest = depot->manifests[i];

		if (manifest_key(manifest) != depot->look.identity.key)
			continue;
		pick->ours |= says(manifest, "home", home);
		if (pick->manifest && rank(manifest, home) <= rank(pick->manifest, home))
			continue;
		pick->manifest = manifest;
		pick->depot = depot;
	}
}

static bool is_this_build(const json_t *manifest)
{
	json_t *now = program_describe(manifest);
	bool same = !program_rebuilt(manifest, now);

	json_decref(now);
	return same;
}

/* The first store that has a job decides. A pool is used by one job after another. */
static struct pick first_pick(const struct depots *depots, const char *home)
{
	const struct depot *depot;

	for_each_depot(depot, depots) {
		struct pick pick = { 0 };

		pick_from(&pick, depot, home);
		if (pick.manifest && (depot->kind != DEPOT_POOL ||
				      (pick.ours && program_same_arguments(pick.manifest) &&
				       is_this_build(pick.manifest))))
			return pick;
	}
	return (struct pick){ 0 };
}

static bool lives_elsewhere(const struct depots *depots, uint64_t key, const char *home)
{
	const struct depot *depot;

	for_each_depot(depot, depots)
		for (size_t i = 0; depot_is_of(depot, key) && i < depot->look.areas.count; i++)
			if (roster_lives_elsewhere(depot->manifests[i], home))
				return true;
	return false;
}

json_t *heirloom_find(struct depots *depots, const char *home, bool to_drop,
		      const struct depot **source)
{
	const struct depot *depot;
	struct pick pick;
	uint64_t key;

	depots_look(depots);
	pick = first_pick(depots, home);
	if (!pick.manifest)
		return NULL;
	/* That store may have been away while the job went on to another build. */
	key = manifest_key(pick.manifest);
	depots_follow(depots, key);
	for_each_depot(depot, depots)
		if (depot_is_of(depot, key))
			pick_from(&pick, depot, home);
	/* Under a new name, only the same job goes on, and only if it has no folder left. */
	if (!pick.ours && (to_drop || !program_same_arguments(pick.manifest) ||
			   lives_elsewhere(depots, key, home)))
		return NULL;
	*source = pick.depot;
	return json_incref(pick.manifest);
}
