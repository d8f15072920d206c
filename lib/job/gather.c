// SPDX-License-Identifier: MIT
#include "job/gather.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/annex.h"
#include "job/inputs.h"
#include "job/manifest.h"
#include "job/program.h"

struct search {
	const struct options *opt;
	const char *top, *name;
	uint64_t key;
	json_t *program;
};

static struct {
	struct job_store *all;
	size_t count, room;
} stores;

const struct job_store *job_stores(size_t *count)
{
	*count = stores.count;
	return stores.all;
}

static struct {
	struct job_area *all;
	size_t count, room;
} areas;

const struct job_area *job_areas(size_t *count)
{
	*count = areas.count;
	return areas.all;
}

/*
 * An annex or an area has the key only if the job folder had accepted its build at that time.
 * Whether the build of today is accepted has been settled for the job as a whole.
 */
static int check(const struct search *search, const json_t *manifest)
{
	const char *job = search->name;
	char *host = bytes_from_json(json_object_get(manifest, "host"));
	bool abroad = *host && strcmp(host, job_host()) != 0;
	int status = program_compare(manifest, search->program, job, true);

	free(host);
	return status ? status : inputs_merge(search->opt, manifest, job, abroad);
}

static void report_unusable(int dir, const char *path)
{
	struct folder_survey survey;

	if (!folder_survey(dir, &survey) && survey.segments)
		say("%s/" JOB_MANIFEST
		    " is missing or damaged; the work saved there will be done again",
		    quoted(path_short(path)));
	free(survey.foreign);
}

static int add_store(int dir, const char *name, void *arg)
{
	const struct search *search = arg;
	struct job_store store = { xformat("%s%s%s", search->top, *name ? "/" : "", name), NULL,
				   NULL };
	json_t *manifest;
	int status = 0;

	if (!strcmp(store.path, search->opt->job)) {
		free(store.path);
		return 0;
	}
	if (!strcmp(search->top, search->opt->job))
		store.annex = store.path + strlen(store.path) - strlen(name);
	if (manifest_read(dir, &manifest) == MANIFEST_UNREADABLE)
		status = refuse(EX_IOERR,
				"cannot read %s/" JOB_MANIFEST
				": %s; mend that, or start over with --fresh",
				quoted(path_short(store.path)), strerror(errno));
	else if (!manifest)
		report_unusable(dir, store.path);
	else if (manifest_key(manifest) == search->key)
		store.tasks = json_incref(json_object_get(manifest, "tasks"));
	if (store.tasks)
		status = check(search, manifest);
	json_decref(manifest);
	stores.all = xgrow(stores.all, stores.count, &stores.room, sizeof(store));
	stores.all[stores.count++] = store;
	return status;
}

int gather(const struct options *opt, const char *top, uint64_t key)
{
	int dir = open(top, O_RDONLY | O_DIRECTORY | O_CLOEXEC), status;
	struct search search = { opt, top, path_short(top), key, NULL };

	if (dir < 0)
		return refuse(EX_IOERR, "cannot open %s: %m", quoted(path_short(top)));
	search.program = json_pack("{so}", "command", program_command());
	status = add_store(dir, "", &search) ?: annexes_visit(dir, add_store, &search);
	json_decref(search.program);
	close(dir);
	return status;
}

static int add_areas(const struct search *search, const struct depot *depot, bool joins)
{
	int status = 0;

	for (size_t i = 0; !status && i < depot->look.areas.count; i++) {
		const struct site_area *found = &depot->look.areas.area[i];
		const json_t *manifest = depot->manifests[i];
		struct job_area area = { &depot->site, found->id, NULL,
					 found->writer == WRITER_LIVE };

		if (joins && found->writer != WRITER_GONE)
			continue;
		if (manifest_key(manifest) == search->key)
			area.tasks = json_object_get(manifest, "tasks");
		if (area.tasks)
			status = check(search, manifest);
		areas.all = xgrow(areas.all, areas.count, &areas.room, sizeof(area));
		areas.all[areas.count++] = area;
	}
	return status;
}

int gather_areas(const struct options *opt, const char *name, const struct depots *depots,
		 uint64_t key, bool joins)
{
	struct search search = { opt, NULL, name, key,
				 json_pack("{so}", "command", program_command()) };
	const struct depot *depot;
	int status = 0;

	for_each_depot(depot, depots)
		if (!status && depot_is_of(depot, key) && !depot->newer)
			status = add_areas(&search, depot, joins);
	json_decref(search.program);
	return status;
}
