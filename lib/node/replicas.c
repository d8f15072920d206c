// SPDX-License-Identifier: MIT
#include "node/replicas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "cluster/cluster.h"
#include "job/folder.h"
#include "node/abroad.h"
#include "node/lodging.h"
#include "node/node.h"
#include "node/shelter.h"
#include "recovery/archive.h"

#define ROUND_NS SEC
#define SHADOW_PERIOD_NS (500 * MSEC)
#define POOL_PERIOD_NS (2 * TICK_NS)
/* With the primary's period, well under the two seconds in which another must take over. */
#define STALL_NS (1200 * MSEC)
/* A store that fails again within this time is not reported again. */
#define FORGIVEN_NS (60 * SEC)
/* Other nodes take a moment to come, and to tell of their stores. */
#define GATHERING_NS (10 * SEC)

static const struct fact_source source = { archive_give, archive_restart, archive_live };

/* Something that is said when it goes wrong, and when it is right again. */
struct plight {
	bool told, relapsed;
	uint64_t bad_at, mended_at;
};

static struct {
	struct placement placement;
	struct store_status *status;
	struct shelter *primary;
	uint64_t round_at, began, news;
	struct plight shortfall, exposure;
	bool folder_is_old;
	const struct old_area *old;
	size_t nr_old;
	struct feed **sweepers; /* that only retire areas */
	size_t nr_sweepers;
	struct feed *pool;
	bool pool_reported;
} replicas;

static double wanted(void)
{
	return node.opt.reliability ? node.opt.reliability : RELIABILITY_DEFAULT;
}

static struct feed feed_to(struct site site)
{
	return (struct feed){ .setup = { .job = { .dir = -1, .key = node.job.key }, .site = site },
			      .source = &source,
			      .period_ns = SHADOW_PERIOD_NS,
			      .health.stall_ns = STALL_NS };
}

static void open_feed(struct shelter *shelter)
{
	struct feed model = feed_to((struct site){ .path = shelter->path });

	model.host = shelter->host;
	model.host_store = shelter->index;
	model.connect = shelter->host ? lodging_connect : NULL;
	/* A round trip is no fault of the disk's. */
	model.health.stall_ns += shelter->host ? cluster.rules.lease_ns : 0;
	shelter->feed = saver_add(&model);
}

static bool holds_facts(const struct shelter *shelter)
{
	return shelter->feed && shelter->feed->source;
}

/* A store that is down keeps its feed, whose retries show when it is back. */
static void observe(struct shelter *shelter, uint64_t now)
{
	struct candidate *store = &shelter->store;
	const struct feed *feed = shelter->feed;
	bool was_up = store->up;

	if (!holds_facts(shelter)) {
		store->holds = HOLDS_NOTHING;
		return;
	}
	store->up = feed->health.protected && (feed->whole || was_up);
	if (!store->up)
		store->holds = HOLDS_NOTHING;
	else if (!shelter->chosen)
		store->holds = feed->whole ? HOLDS_SURPLUS : HOLDS_NOTHING;
	else if (shelter == replicas.primary)
		store->holds = HOLDS_PRIMARY;
	else
		store->holds = feed->whole ? HOLDS_SHADOW : HOLDS_PART;
	if (feed->health.protected || shelter->host || feed == saver_folder())
		return;
	if (!shelter->down_at || (was_up && now > shelter->down_at + FORGIVEN_NS))
		say("the store %s is given up: %s: %s; the job goes on, and it is tried again",
		    quoted(shelter->name), feed->health.what, feed->health.why);
	shelter->down_at = now;
}

/* Whether a change is to be said. After a relapse, the next recovery must last before it is. */
static bool is_news(struct plight *plight, bool bad, uint64_t now)
{
	if (bad)
		plight->bad_at = now;
	if (bad == plight->told || (!bad && plight->relapsed && now < plight->bad_at + FORGIVEN_NS))
		return false;
	plight->told = bad;
	if (bad)
		plight->relapsed = plight->mended_at && now < plight->mended_at + FORGIVEN_NS;
	else
		plight->mended_at = now;
	return true;
}

static void tell_of_goal(const struct candidate *stores, uint64_t now)
{
	bool is_short = node.opt.reliability && !replicas.placement.reached;
	char *text;

	if ((node.opt.cluster && now < replicas.began + GATHERING_NS) ||
	    !is_news(&replicas.shortfall, is_short, now))
		return;
	if (!is_short) {
		say("the stores give the wanted reliability again");
		return;
	}
	text = placement_shortfall(&replicas.placement, wanted(), stores, shelters.count);
	say("%s", text);
	free(text);
}

static void choose(uint64_t now)
{
	struct candidate *stores = xalloc((shelters.count + 1) * sizeof(*stores));

	for (size_t i = 0; i < shelters.count; i++)
		stores[i] = shelters.all[i]->store;
	placement_choose(&replicas.placement, wanted(), stores, shelters.count);
	replicas.primary =
		replicas.placement.count ? shelters.all[replicas.placement.replica[0]] : NULL;
	for (size_t i = 0; i < shelters.count; i++) {
		struct shelter *shelter = shelters.all[i];

		shelter->chosen = is_placed(&stores[i]);
		if (shelter->chosen && shelter->feed && !shelter->feed->source)
			shelter_close(shelter);
		if (!shelter->feed && (shelter->chosen || (!shelter->store.up && !shelter->host)))
			open_feed(shelter);
		if (shelter->feed && shelter->feed != saver_folder())
			shelter->feed->period_ns =
				shelter == replicas.primary ? FEED_PERIOD_NS : SHADOW_PERIOD_NS;
	}
	if (node.opt.stores.count && is_news(&replicas.exposure, !replicas.primary, now))
		say(replicas.primary ? "protection is regained" :
				       "protection is lost: no store is left");
	/* A node that leaves loses the others' stores, and that is no fault. */
	if (!node.opt.cluster || cluster.standing == MEMBER)
		tell_of_goal(stores, now);
	free(stores);
}

static bool all_filled(void)
{
	for (size_t i = 0; i < shelters.count; i++)
		if (shelters.all[i]->chosen &&
		    !(shelters.all[i]->feed && shelters.all[i]->feed->whole))
			return false;
	return replicas.primary;
}

static void retire_old(void)
{
	struct feed *sweeper = NULL;

	for (; replicas.nr_old; replicas.old++, replicas.nr_old--) {
		struct feed model = feed_to(replicas.old->site);

		model.source = NULL;
		if (!sweeper || strcmp(sweeper->setup.site.path, model.setup.site.path) != 0) {
			sweeper = saver_add(&model);
			if (!sweeper)
				return;
			replicas.sweepers = xrealloc(replicas.sweepers,
						     (replicas.nr_sweepers + 1) * sizeof(void *));
			replicas.sweepers[replicas.nr_sweepers++] = sweeper;
		}
		feed_retire(sweeper, replicas.old->id);
	}
	if (replicas.folder_is_old)
		feed_empty(saver_folder());
	replicas.folder_is_old = false;
}

static bool is_spent(const struct feed *feed)
{
	return !feed->source && (feed_is_durable(feed) || !feed->health.protected);
}

/* Nothing is removed from any store until the chosen ones have it all. */
static void clear_away(void)
{
	bool filled = all_filled();

	for (size_t i = 0; i < shelters.count; i++) {
		struct shelter *shelter = shelters.all[i];

		if (!shelter->feed || shelter->feed == saver_folder() || shelter->chosen)
			continue;
		if (is_spent(shelter->feed))
			shelter_close(shelter);
		else if (filled && shelter->store.up && shelter->feed->source)
			feed_abdicate(shelter->feed);
	}
	if (replicas.nr_sweepers && is_spent(replicas.sweepers[replicas.nr_sweepers - 1]))
		saver_remove(replicas.sweepers[--replicas.nr_sweepers]);
	if (filled)
		retire_old();
}

static bool has_litter(void)
{
	bool surplus = false;

	for (size_t i = 0; i < shelters.own; i++)
		surplus |= shelters.all[i]->store.holds == HOLDS_SURPLUS &&
			   shelters.all[i]->feed != saver_folder();
	return replicas.primary && (surplus || replicas.nr_old || replicas.folder_is_old);
}

static void watch_pool(void)
{
	const struct feed *pool = replicas.pool;

	if (!pool || pool->health.protected || replicas.pool_reported)
		return;
	say("the pool %s lacks the newest results: %s: %s; it is tried again",
	    quoted(pool->setup.site.path), pool->health.what, pool->health.why);
	replicas.pool_reported = true;
}

static void tend(uint64_t now)
{
	bool round = now >= replicas.round_at;
	uint64_t news = 1;

	if (round)
		shelters_measure();
	if (node.opt.cluster && shelters_follow_members(round)) {
		replicas.news = 0;
		replicas.primary = shelters_has(replicas.primary) ? replicas.primary : NULL;
	}
	for (size_t i = 0; i < shelters.count; i++) {
		struct shelter *shelter = shelters.all[i];

		observe(shelter, now);
		news = checksum(&shelter->store.up, sizeof(bool), news + shelter->host);
	}
	if (round || news != replicas.news)
		choose(now);
	replicas.news = news;
	if (round)
		replicas.round_at = now + ROUND_NS;
	clear_away();
	watch_pool();
}

int replicas_start(const struct site *pool, const struct old_area *old, size_t count)
{
	bool in_folder = !node.opt.stores.count;
	struct folder_survey survey = { 0 };
	int status = saver_start(&node.job, in_folder ? &source : NULL);

	node.saving = !status;
	if (status || (in_folder && !pool && !count && !node.opt.cluster && !node.opt.reliability))
		return status;
	replicas.old = old;
	replicas.nr_old = count;
	replicas.began = now_ns();
	if (!in_folder && saver_folder() && !folder_survey(node.job.dir, &survey))
		replicas.folder_is_old = survey.segments;
	free(survey.foreign);
	/* The folder lacks what the old areas had. */
	if (in_folder && saver_folder() && count)
		feed_copy(saver_folder());
	else if (in_folder && saver_folder())
		saver_folder()->whole = true;
	if (pool) {
		struct feed model = feed_to(*pool);

		model.setup.hasty = true;
		model.period_ns = POOL_PERIOD_NS;
		replicas.pool = saver_add(&model);
	}
	shelters_open();
	saver_hook(
		&(struct saver_hooks){ tend, has_litter, node.opt.cluster ? abroad_poll : NULL });
	tend(now_ns());
	return 0;
}

const struct store_status *replicas_status(size_t *count, double *reliability)
{
	struct candidate *stores = xalloc((shelters.count + 1) * sizeof(*stores));

	replicas.status =
		xrealloc(replicas.status, (shelters.count + 1) * sizeof(*replicas.status));
	*count = 0;
	for (size_t i = 0; i < shelters.count; i++) {
		const struct shelter *shelter = shelters.all[i];
		bool whole = shelter->store.up && holds_facts(shelter) && shelter->feed->whole;

		stores[i] = shelter->store;
		stores[i].holds = whole ? HOLDS_SHADOW : HOLDS_NOTHING;
		if (!shelter->chosen && (shelter->store.up || shelter->host))
			continue;
		replicas.status[(*count)++] = (struct store_status){
			.name = shelter->name,
			.role = !shelter->chosen	    ? "lost" :
				shelter == replicas.primary ? "primary" :
							      "shadow",
			.whole = whole,
			.agent = shelter->feed ? shelter->feed->agent : 0,
		};
	}
	*reliability = shelters.count ? placement_held(stores, shelters.count) : 0;
	free(stores);
	return replicas.status;
}
