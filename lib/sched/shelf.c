// SPDX-License-Identifier: MIT
/*
 * A victim puts a task on its shelf under a ticket that is never used again. A thief copies the
 * task and swaps the ticket for its claim; the victim takes a task back by swapping the ticket
 * for 0. Only one of them can succeed.
 */
#include <string.h>

#include "sched/board.h"

static uint64_t sum_of(const struct offer *offer)
{
	return checksum(offer, offsetof(struct offer, sum), 0);
}

static uint64_t args_sum_of(const struct offer *offer, const void *args)
{
	return checksum(args, offer->task->args_size, offer->sum);
}

void shelf_put(struct shelf *shelf, int place, const struct offer *offer, uint32_t victim)
{
	static uint32_t tickets;
	struct offer *copy = &shelf->offers[place];

	*copy = *offer;
	copy->sum = sum_of(copy);
	copy->args_sum = args_sum_of(copy, copy->args);
	shelf->words[place] = claim_by(victim) | tickets++ << 1 | 1;
}

static int oldest_offer(struct shelf *shelf, uint64_t *ticket)
{
	int oldest = -1;

	for (int place = 0; place < SHELF_SIZE; place++) {
		uint64_t word = shelf->words[place];

		if (is_ticket(word) && (oldest < 0 || word < *ticket)) {
			oldest = place;
			*ticket = word;
		}
	}
	return oldest;
}

bool shelf_has_offers(struct shelf *shelf)
{
	return oldest_offer(shelf, &(uint64_t){ 0 }) >= 0;
}

/* The copy may be torn, but then the ticket is gone too. The sums are against wild writes. */
bool shelf_take(struct shelf *shelf, uint32_t thief, struct loot *loot)
{
	struct offer *offer = &loot->offer;
	uint64_t ticket = 0;
	int place = oldest_offer(shelf, &ticket);

	if (place < 0)
		return false;
	*offer = shelf->offers[place];
	if (offer->sum != sum_of(offer))
		return false;
	memcpy(loot->args, offer->args, offer->task->args_size);
	loot->victim = (uint32_t)(ticket >> 32);
	return offer->args_sum == args_sum_of(offer, loot->args) &&
	       atomic_compare_exchange_strong(&shelf->words[place], &ticket, claim_by(thief));
}
