// SPDX-License-Identifier: MIT
#include "store/raw_space.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#define CLAIM_ATTEMPTS 64
/* What is taken ahead of need is at most this part of the free chunks. */
#define FAIR_SHARE 8

struct census {
	const struct tenant *tenant;
	unsigned char taken[CHUNKS_MAX / CHAR_BIT + 1];
};

static void count_deed(struct census *census, const struct deed *deed)
{
	for (const struct chunk_run *run = deed->runs; run < deed->runs + deed->nr_runs; run++)
		for (unsigned int i = 0; i < run->count; i++)
			setbit(census->taken, run->first + i);
}

static int count_seat(const struct seat_view *seat, void *arg)
{
	struct census *census = arg;

	if (seat->index != census->tenant->seat && seat_holds_chunks(seat))
		count_deed(census, &seat->deed);
	return 0;
}

static int count_others(struct tenant *tenant, struct census *census)
{
	*census = (struct census){ .tenant = tenant };
	return raw_visit(&tenant->raw, count_seat, census);
}

static unsigned int chunks_for(const struct tenant *tenant, uint64_t size)
{
	return (unsigned int)MIN(howmany(size, tenant->raw.label.chunk_size), CHUNKS_MAX + 1);
}

static unsigned int chunks_of(const struct tenant *tenant, enum use use)
{
	return chunks_for(tenant, raw_capacity(&tenant->raw, &tenant->deed, use));
}

/* Returns false if the deed is full. */
static bool append(struct deed *deed, unsigned int chunk, enum use use)
{
	for (size_t i = deed->nr_runs; i--;) {
		struct chunk_run *last = &deed->runs[i];

		if (last->use != use)
			continue;
		if (last->first + last->count != (int)chunk)
			break;
		last->count++;
		return true;
	}
	if (deed->nr_runs == RUNS_MAX)
		return false;
	deed->runs[deed->nr_runs++] = (struct chunk_run){ (uint16_t)chunk, 1, use };
	return true;
}

static void remove_empty_runs(struct tenant *tenant)
{
	struct deed *deed = &tenant->deed;
	size_t kept = 0;

	for (size_t i = 0; i < deed->nr_runs; i++)
		if (deed->runs[i].count)
			deed->runs[kept++] = deed->runs[i];
	deed->nr_runs = kept;
}

void space_relabel(struct tenant *tenant, enum use from, enum use to)
{
	for (size_t i = 0; i < tenant->deed.nr_runs; i++) {
		if (tenant->deed.runs[i].use == from) {
			tenant->deed.runs[i].use = to;
			tenant->unpublished = true;
		}
	}
}

void space_trim(struct tenant *tenant, enum use use, uint64_t size)
{
	unsigned int left = chunks_for(tenant, size);

	for (size_t i = 0; i < tenant->deed.nr_runs; i++) {
		struct chunk_run *run = &tenant->deed.runs[i];

		if (run->use != use)
			continue;
		tenant->unpublished |= run->count > left;
		run->count = (uint16_t)MIN(run->count, left);
		left -= run->count;
	}
	remove_empty_runs(tenant);
}

void space_shed_spares(struct tenant *tenant)
{
	space_trim(tenant, USE_SPARE, 0);
}

static int take_spares(struct tenant *tenant, enum use use, unsigned int wanted)
{
	struct deed *deed = &tenant->deed;

	for (struct chunk_run *run = deed->runs; run < deed->runs + deed->nr_runs; run++) {
		for (;
		     wanted && run->use == USE_SPARE && run->count && append(deed, run->first, use);
		     wanted--) {
			run->first++;
			run->count--;
		}
	}
	remove_empty_runs(tenant);
	return tenant_publish(tenant);
}

/* Add free chunks from @start on to the deed, @needed at least. Returns whether there are so many.
 */
static bool pick(struct tenant *tenant, const struct census *census, enum use use,
		 unsigned int start, unsigned int needed, unsigned int wanted)
{
	unsigned int chunks = (unsigned int)tenant->raw.label.nr_chunks, free = 0, got = 0;

	for (unsigned int i = 0; i < chunks; i++)
		free += isclr(census->taken, i);
	wanted = MAX(needed, MIN(wanted, free / FAIR_SHARE));
	for (unsigned int i = 0; i < chunks && got < wanted; i++) {
		unsigned int chunk = (start + i) % chunks;

		got += isclr(census->taken, chunk) && append(&tenant->deed, chunk, use);
	}
	return got >= needed;
}

/* Whether others claim a chunk that is ours now, and was not @before. */
static bool is_contested(const struct tenant *tenant, const struct census *before,
			 const struct census *others)
{
	struct census ours = { 0 };

	count_deed(&ours, &tenant->deed);
	for (size_t i = 0; i < sizeof(ours.taken); i++)
		if (ours.taken[i] & ~before->taken[i] & others->taken[i])
			return true;
	return false;
}

/* Returns -EAGAIN after meeting a rival. A failure leaves the deed without the new chunks. */
static int claim(struct tenant *tenant, enum use use, unsigned int start, unsigned int needed,
		 unsigned int wanted)
{
	uint64_t held = raw_capacity(&tenant->raw, &tenant->deed, use);
	struct census before, after;
	int err = count_others(tenant, &before);

	if (err)
		return err;
	count_deed(&before, &tenant->deed);
	if (pick(tenant, &before, use, start, needed, wanted))
		err = tenant_publish(tenant) ?: count_others(tenant, &after);
	else
		err = -ENOSPC;
	if (!err && is_contested(tenant, &before, &after))
		err = -EAGAIN;
	if (err)
		space_trim(tenant, use, held);
	return err;
}

/* A segment grows by half, so that the number of claims is logarithmic in its size. */
int space_reserve(struct tenant *tenant, enum use use, uint64_t size)
{
	unsigned int goal = chunks_for(tenant, size), attempt = 0, held;
	int err = 0;

	while (!err && (held = chunks_of(tenant, use)) < goal) {
		unsigned int wanted = MAX(goal - held, use == USE_NEXT_MANIFEST ? 0 : held / 2);
		/* The first try keeps to the volume's start; rivals then scatter. */
		unsigned int start =
			attempt ? (unsigned int)(random_u64() % tenant->raw.label.nr_chunks) : 0;

		if (chunks_of(tenant, USE_SPARE) && tenant->deed.nr_runs < RUNS_MAX)
			err = take_spares(tenant, use, wanted);
		else
			err = claim(tenant, use, start, goal - held, wanted);
		if (err == -EAGAIN && attempt < CLAIM_ATTEMPTS) {
			err = tenant_publish(tenant);
			back_off(attempt++);
		}
	}
	/* Chunks that the volume still shows in an older use must not be written. */
	return err || !tenant->unpublished ? err : tenant_publish(tenant);
}
