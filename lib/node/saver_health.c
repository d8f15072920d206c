// SPDX-License-Identifier: MIT
#include "node/saver_health.h"

#define NEVER UINT64_MAX

void health_lose(struct health *health, const char *what, const char *why)
{
	if (health->protected) {
		health->what = what;
		health->why = why;
	}
	if (health->protected && health->path)
		say("%s: protection is lost: %s: %s; the job goes on, and saving is retried",
		    health->path, what, why);
	health->protected = false;
}

void health_doubt(struct health *health)
{
	health->durable = 0;
	health->sound_at = NEVER;
	health->waited = 0;
}

void health_copied(struct health *health)
{
	if (health->sound_at == NEVER)
		health->sound_at = health->needed;
}

bool health_commit(struct health *health, uint64_t position)
{
	/* A disk that is slow at every commit must not regain and lose protection at each. */
	bool lagging = health_stalled(health) && position < health->needed;

	health->waited = 0;
	health->durable = position;
	if (lagging || position < health->sound_at)
		return false;
	if (!health->protected && health->path)
		say("%s: protection is regained", health->path);
	health->protected = true;
	return true;
}

void health_check(struct health *health, uint64_t now)
{
	uint64_t gap = now > health->checked_at ? now - health->checked_at : 0;

	health->checked_at = now;
	if (health->durable >= health->needed)
		return;
	/* A long gap counts for little: the whole job may have been suspended. */
	health->waited += gap < health->stall_ns / 8 ? gap : health->stall_ns / 8;
	if (!health_stalled(health) || !health->protected)
		return;
	health_lose(health, "the disk does not answer",
		    health->stall_ns < 2 * SEC ? "a write has taken over a second" :
						 "a write has taken over 2 seconds");
	if (health->sound_at < health->needed)
		health->sound_at = health->needed;
}

bool health_stalled(const struct health *health)
{
	return health->waited >= health->stall_ns;
}
