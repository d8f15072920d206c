// SPDX-License-Identifier: MIT
#include "node/home_areas.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/path.h"
#include "node/node.h"
#include "node/redo.h"
#include "recovery/archive.h"
#include "store/scout.h"

/* What was wrong with one site's areas. It is told when all are read, and the cost is known. */
struct complaint {
	const struct site *site;
	char *why; /* one could not be read */
	bool hung, disowned;
	uint64_t bad_bytes, unvouched;
	bool gave;
};

static int load_area(const struct job_area *area, struct idmap *seen, struct haul *haul,
		     struct complaint *complaint)
{
	bool counts = area->tasks && redo_descends(job_tasks(), area->tasks);
	struct reading reading = { .found = counts ? archive_load : NULL, .seen = seen };
	const struct store_summary *summary = &reading.summary;

	scout_read(area->site, node.job.key, area->id, &reading);
	if (reading.status == EX_DATAERR) {
		say("%s; resume with the newer filch, or start over with --fresh", reading.why);
		free(reading.why);
		return reading.status;
	}
	if (reading.status) {
		free(complaint->why);
		complaint->why = reading.why;
		complaint->hung = reading.hung;
	} else if (!area->live) {
		haul->old[haul->nr_old++] = (struct old_area){ *area->site, area->id };
	}
	complaint->unvouched += area->tasks ? 0 : summary->facts;
	complaint->disowned |= area->tasks && !counts;
	if (!counts)
		return 0;
	/* A writer's compaction looks like damage. */
	complaint->bad_bytes += area->live ? 0 : summary->bad_bytes;
	complaint->gave |= summary->facts;
	haul->facts += summary->facts;
	haul->sound += summary->whole && !summary->bad_bytes;
	return 0;
}

static void complain(const struct complaint *complaint, bool others)
{
	const char *path = quoted(path_short(complaint->site->path));

	store_has_replicas(others);
	if (complaint->why)
		say("%s; %s", complaint->why, store_loss_text());
	else if (complaint->unvouched)
		say("the store %s is damaged: %" PRIu64 " records have lost their manifest; %s",
		    path, complaint->unvouched, store_loss_text());
	else if (complaint->bad_bytes)
		say("the store %s is damaged: %" PRIu64 " bytes are bad or missing; %s", path,
		    complaint->bad_bytes, store_loss_text());
	else if (complaint->disowned)
		say("the store %s has dropped other results than %s; its work will be done again",
		    path, quoted(node.job.path));
}

int areas_load(struct haul *haul)
{
	size_t count, sites = 0, givers = 0;
	const struct job_area *areas = job_areas(&count);
	struct complaint *complaints = xalloc(count * sizeof(*complaints));
	struct idmap seen = { 0 };
	int status = 0;

	*haul = (struct haul){ .old = xalloc(count * sizeof(*haul->old)) };
	for (size_t i = 0; !status && i < count; i++) {
		if (!i || areas[i].site != areas[i - 1].site)
			complaints[sites++].site = areas[i].site;
		if (!complaints[sites - 1].hung)
			status = load_area(&areas[i], &seen, haul, &complaints[sites - 1]);
	}
	for (size_t i = 0; i < sites; i++)
		givers += complaints[i].gave;
	for (size_t i = 0; i < sites; i++) {
		if (!status)
			complain(&complaints[i], givers > complaints[i].gave);
		free(complaints[i].why);
	}
	idmap_clear(&seen);
	free(complaints);
	return status;
}
