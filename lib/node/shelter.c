// SPDX-License-Identifier: MIT
#include "node/shelter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/path.h"
#include "cluster/cluster.h"
#include "job/folder.h"
#include "node/lodging.h"
#include "node/node.h"
#include "node/venue.h"

#define SURVEY_NS (3 * SEC)
#define LOAD_WINDOW_NS (20 * MSEC)
/* The members that come after us. The first of them has our mirror, and so a link already. */
#define HOSTS_MAX (REPLICAS_MAX - 1)

struct shelters shelters;

static struct {
	struct device *devices;
	struct load_meter *meters;
	char *guests; /* the site in the job folder, if that is what we offer */
	bool in_annex;
	uint64_t node, views, answers;
} own;

static struct shelter *add(const struct shelter *model)
{
	shelters.all = xgrow(shelters.all, shelters.count, &shelters.room, sizeof(void *));
	return shelters.all[shelters.count++] = xmemdup(model, sizeof(*model));
}

static uint64_t place_of(const char *path)
{
	return checksum(path, strlen(path), 0);
}

static void open_folder(void)
{
	struct store_spec spec = { (char *)node.opt.job, NULL, STORE_P_DEFAULT,
				   STORE_COST_DEFAULT };
	const char *top = node.opt.cluster ? venue_folder() : node.opt.job;
	struct shelter *shelter = add(&(struct shelter){ .name = xformat("%s", node.job.path),
							 .path = node.opt.job,
							 .place = place_of(top),
							 .feed = saver_folder(),
							 .store.up = true });

	device_find(node.opt.job, own.devices);
	device_candidates(&spec, own.devices, 1, 1, &shelter->store);
	own.in_annex = strcmp(top, node.opt.job) != 0;
	own.guests = xformat("%s/" JOB_GUESTS, node.opt.job);
}

static void open_sites(const struct store_list *list)
{
	struct candidate *stores = xalloc(list->count * sizeof(*stores));
	struct survey *surveys = xalloc(list->count * sizeof(*surveys));

	survey_stores(list, SURVEY_NS, surveys, own.devices, stores);
	device_candidates(list->specs, own.devices, list->count, 1, stores);
	for (size_t i = 0; i < list->count; i++) {
		const char *path = list->specs[i].path;

		add(&(struct shelter){ .store = stores[i],
				       .name = xformat("%s", path_short(path)),
				       .path = path,
				       .place = place_of(path),
				       .down_at = job_reported(path) ? now_ns() : 0 });
	}
	free(surveys);
	free(stores);
}

/* device_candidates() has left a 1 in those that are lost with this node. */
static void name_own_node(uint64_t id)
{
	for (size_t i = 0; i < shelters.own; i++)
		shelters.all[i]->store.node = shelters.all[i]->store.node ? id : 0;
	own.node = id;
}

void shelters_open(void)
{
	own.devices = xalloc((node.opt.stores.count + 1) * sizeof(*own.devices));
	own.meters = xalloc((node.opt.stores.count + 1) * sizeof(*own.meters));
	if (node.opt.stores.count)
		open_sites(&node.opt.stores);
	else if (saver_folder())
		open_folder();
	shelters.own = shelters.count;
	/* Two readings make a load. A lone store is chosen whatever that is. */
	shelters_measure();
	if (shelters.own > 1)
		usleep(LOAD_WINDOW_NS / USEC);
	name_own_node(node.opt.cluster ? cluster.self.node : 0);
}

void shelters_measure(void)
{
	for (size_t i = 0; i < shelters.own; i++)
		shelters.all[i]->store.load = measure_load(&own.meters[i], &own.devices[i]);
}

void shelter_close(struct shelter *shelter)
{
	if (shelter->feed)
		saver_remove(shelter->feed);
	shelter->feed = NULL;
}

bool shelters_has(const struct shelter *shelter)
{
	for (size_t i = 0; i < shelters.count; i++)
		if (shelters.all[i] == shelter)
			return true;
	return false;
}

static bool is_member(uint64_t id)
{
	size_t count;
	const struct endpoint *members = cluster_members(&count);

	while (count && members[count - 1].node != id)
		count--;
	return count;
}

static void drop_departed(void)
{
	size_t kept = shelters.own;

	for (size_t i = kept; i < shelters.count; i++) {
		struct shelter *shelter = shelters.all[i];

		if (is_member(shelter->host)) {
			shelters.all[kept++] = shelter;
			continue;
		}
		shelter_close(shelter);
		free(shelter->name);
		free(shelter);
	}
	shelters.count = kept;
}

static void learn(const struct endpoint *host, uint64_t index, const struct vacancy *vacancy)
{
	struct shelter *shelter = NULL;

	for (size_t i = 0; i < shelters.count; i++) {
		struct shelter *known = shelters.all[i];

		if (known->host == host->node && known->index == index)
			shelter = known;
		/* The same store by another way. */
		else if (known->place == vacancy->place &&
			 known->store.domain == vacancy->store.domain)
			return;
	}
	if (!shelter) {
		shelter = add(&(struct shelter){
			.host = host->node, .index = index, .place = vacancy->place });
		shelter->path = shelter->name =
			xformat("%.*s on %s", (int)sizeof(vacancy->name), vacancy->name,
				address_text(&host->address));
	}
	if (shelter->feed)
		shelter->store.load = vacancy->store.load;
	else
		shelter->store = vacancy->store;
}

bool shelters_follow_members(bool ask)
{
	size_t count, rank = 0;
	const struct endpoint *members = cluster_members(&count);
	bool changed = own.views != cluster.views || own.answers != lodging_answers();

	/* An annex is in the folder that the others share. */
	if ((!changed && !ask) || own.in_annex)
		return false;
	own.views = cluster.views;
	own.answers = lodging_answers();
	if (own.node != cluster.self.node)
		name_own_node(cluster.self.node);
	drop_departed();
	while (rank < count && members[rank].node != cluster.self.node)
		rank++;
	for (size_t i = 1; i < count && i <= HOSTS_MAX; i++) {
		const struct endpoint *host = &members[(rank + i) % count];
		size_t known;
		const struct vacancy *vacancies = lodging_inquire(host, &known);

		for (size_t j = 0; j < known; j++)
			learn(host, j, &vacancies[j]);
	}
	return changed;
}

size_t shelters_vacancies(struct vacancy vacancies[VACANCIES_MAX])
{
	size_t count = own.in_annex ? 0 : MIN(shelters.own, VACANCIES_MAX);

	for (size_t i = 0; i < count; i++) {
		const struct shelter *shelter = shelters.all[i];

		vacancies[i] = (struct vacancy){ .store = shelter->store, .place = shelter->place };
		vacancies[i].store.holds = HOLDS_NOTHING;
		vacancies[i].store.node = shelter->store.node ? cluster.self.node : 0;
		snprintf(vacancies[i].name, sizeof(vacancies[i].name), "%s", shelter->name);
	}
	return count;
}

bool shelters_host(size_t index, struct agent_setup *setup)
{
	if (index >= shelters.own || own.in_annex)
		return false;
	*setup = (struct agent_setup){
		.job = { .dir = own.guests ? node.job.dir : -1, .key = node.job.key },
		.site.path = own.guests ? own.guests : shelters.all[index]->path
	};
	return true;
}
