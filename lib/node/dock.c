// SPDX-License-Identifier: MIT
#include "node/dock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "node/node.h"
#include "pool/pool.h"
#include "recovery/hub.h"
#include "sched/kin.h"

/* How long an idle worker gives its own node, before another is asked. */
#define HOME_FIRST_NS (200 * USEC)
/* How long an owner has to answer a beggar, before its keeper does. */
#define ANSWER_NS (50 * USEC)

struct berth {
	struct id id;
	uint32_t replay, depth;
	STAILQ_ENTRY(berth) link;
};

static struct {
	STAILQ_HEAD(, berth) waiting;
	struct berth *placed[SHELF_SIZE];
	char *args; /* shared, for each place */
	unsigned int next_victim;
	uint64_t hungry_since, keepers_at;
} dock = { .waiting = STAILQ_HEAD_INITIALIZER(dock.waiting) };

int dock_open(void)
{
	dock.args = pool_spill(SHELF_SIZE * (size_t)FILCH__VALUE_MAX);
	return dock.args ? 0 : refuse(EX_OSERR, "cannot map memory for other nodes' tasks: %m");
}

static struct berth *next_waiting(void)
{
	struct berth *berth = STAILQ_FIRST(&dock.waiting);

	if (berth)
		STAILQ_REMOVE_HEAD(&dock.waiting, link);
	return berth;
}

static void vacate(int place)
{
	board.dock->words[place] = 0;
	free(dock.placed[place]);
	dock.placed[place] = NULL;
}

void dock_clear(void)
{
	for (int place = 0; place < SHELF_SIZE; place++)
		vacate(place);
	while (!STAILQ_EMPTY(&dock.waiting))
		free(next_waiting());
}

void dock_add(const struct cargo *cargo)
{
	struct berth *berth = xalloc(sizeof(*berth));

	*berth = (struct berth){ .id = cargo->task->id,
				 .replay = cargo->replay,
				 .depth = cargo->depth };
	STAILQ_INSERT_TAIL(&dock.waiting, berth, link);
}

static const struct fact_task *docked(const struct berth *berth)
{
	const struct entry *entry = hub_entry(berth->id);

	return entry && entry->task->thief == WHO_DOCK ? entry->task : NULL;
}

static void put(int place)
{
	const struct berth *berth = dock.placed[place];
	const struct fact_task *task = docked(berth);
	struct offer offer = {
		.id = task->id,
		.parent = task->parent,
		.task = task_named(task->name),
		.args = memcpy(dock.args + place * (size_t)FILCH__VALUE_MAX, task->args,
			       task->head.size - sizeof(*task)),
		.replay = berth->replay,
		.depth = berth->depth,
	};

	if (!offer.task) {
		node.failure = refuse(
			EX_SOFTWARE,
			"another node has a task that this program lacks; load the same libraries on every node before filch_run");
		vacate(place);
		return;
	}
	shelf_put(board.dock, place, &offer, 0);
	board_wake(1);
}

/* A place stays taken until its thief has told the hub, since the thief may die before that. */
static void tend(int place)
{
	uint64_t word = board.dock->words[place];
	uint32_t thief = (uint32_t)(word >> 32);

	if (dock.placed[place] && !docked(dock.placed[place]))
		vacate(place);
	else if (dock.placed[place] && !is_ticket(word) && crew_who(seat_index(thief)) != thief)
		put(place);
	while (!dock.placed[place] && (dock.placed[place] = next_waiting())) {
		if (docked(dock.placed[place]))
			put(place);
		else
			vacate(place);
	}
}

uint64_t dock_step(void)
{
	if (!node.working)
		return NEVER_NS;
	for (int place = 0; place < SHELF_SIZE; place++)
		tend(place);
	if (dock.keepers_at && cluster.now >= dock.keepers_at) {
		dock.keepers_at = 0;
		board_call_keepers();
	}
	return dock.keepers_at ? dock.keepers_at : NEVER_NS;
}

static bool any_starves(void)
{
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		if (seat->starving && !(seat->raised & RAISED_MAIL))
			return true;
	return false;
}

/* Asleep or not, such a worker has the first claim on an offer. */
static bool any_is_free(void)
{
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		if (!seat->busy_since && !seat->out_of_stacks)
			return board_busy() < board.news->allowed;
	return false;
}

static bool any_offers(void)
{
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++)
		if (seat_has_offers(seat))
			return true;
	return shelf_has_offers(board.dock);
}

uint64_t dock_hungry_from(void)
{
	if (!node.working || stop_draining() || !STAILQ_EMPTY(&dock.waiting) || !any_starves() ||
	    any_offers()) {
		dock.hungry_since = 0;
		return NEVER_NS;
	}
	dock.hungry_since = dock.hungry_since ? dock.hungry_since : cluster.now;
	return dock.hungry_since + (board_busy() ? HOME_FIRST_NS : 0);
}

static bool take_any(struct loot *loot)
{
	if (shelf_take(board.dock, WHO_ABROAD, loot))
		return true;
	for (unsigned int i = 0; i < board.nr_seats; i++) {
		struct seat *seat = &board.seats[dock.next_victim++ % board.nr_seats];

		if (shelf_take(&seat->shelf, WHO_ABROAD, loot)) {
			/* So that the next request finds an offer too. */
			seat_beg(seat);
			return true;
		}
	}
	return false;
}

bool dock_take(struct cargo *cargo)
{
	static union {
		char bytes[RING_RECORD_MAX];
		struct fact_task task;
	} copy;
	static struct loot loot;
	const struct offer *offer = &loot.offer;

	dock_step();
	if (!node.working || any_is_free() || !take_any(&loot))
		return false;
	copy.task = (struct fact_task){
		.head = { FACT_STOLEN, sizeof(copy.task) + offer->task->args_size },
		.id = offer->id,
		.parent = offer->parent,
		.name = offer->task->kin->name,
		.victim = loot.victim,
	};
	memcpy(copy.task.args, loot.args, offer->task->args_size);
	*cargo = (struct cargo){ &copy.task, offer->replay, offer->depth };
	return true;
}

/* A worker offers and then looks at the word; we do the reverse. */
void dock_want(bool wanted)
{
	bool news = wanted && !board.news->wanted;

	board.news->wanted = wanted;
	board.news->stock = cluster.appetite;
	if (!wanted)
		dock.keepers_at = 0;
	if (!wanted || !node.working)
		return;
	for (struct seat *seat = board.seats; seat < board.seats + board.nr_seats; seat++) {
		if (filch__load(seat->deque.hungry))
			continue;
		seat_beg(seat);
		news = true;
	}
	if (news && !dock.keepers_at)
		dock.keepers_at = cluster.now + ANSWER_NS;
	if (news && any_offers() && !any_is_free())
		board_ring_driver();
}
