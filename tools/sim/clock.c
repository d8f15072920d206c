// SPDX-License-Identifier: MIT
#include "sim/clock.h"

#include <math.h>
#include <sys/param.h>

struct due {
	uint64_t when, serial;
	struct timer *timer;
};

uint64_t sim_now;

static struct {
	struct due *heap; /* from index 1 */
	size_t count, room;
	uint64_t serial, dice;
} agenda = { .room = 1 };

static bool sooner(const struct due *a, const struct due *b)
{
	return a->when != b->when ? a->when < b->when : a->serial < b->serial;
}

static void put(size_t at, struct due due)
{
	agenda.heap[at] = due;
	due.timer->place = at;
}

static void sift(size_t at, struct due due)
{
	const struct due *heap = agenda.heap;

	for (; at > 1 && sooner(&due, &heap[at / 2]); at /= 2)
		put(at, heap[at / 2]);
	for (size_t child; (child = 2 * at) <= agenda.count; at = child) {
		child += child < agenda.count && sooner(&heap[child + 1], &heap[child]);
		if (!sooner(&heap[child], &due))
			break;
		put(at, heap[child]);
	}
	put(at, due);
}

void timer_set(struct timer *timer, uint64_t when)
{
	if (!timer->place) {
		timer->place = ++agenda.count;
		agenda.heap = xgrow(agenda.heap, agenda.count, &agenda.room, sizeof(struct due));
	}
	sift(timer->place, (struct due){ MAX(when, sim_now), agenda.serial++, timer });
}

void timer_hasten(struct timer *timer, uint64_t when)
{
	if (!timer->place || when < agenda.heap[timer->place].when)
		timer_set(timer, when);
}

void timer_cancel(struct timer *timer)
{
	if (timer->place && timer->place <= --agenda.count)
		sift(timer->place, agenda.heap[agenda.count + 1]);
	timer->place = 0;
}

bool timer_fire_next(uint64_t limit)
{
	struct due first;

	if (!agenda.count || agenda.heap[1].when > limit) {
		sim_now = limit;
		return false;
	}
	first = agenda.heap[1];
	timer_cancel(first.timer);
	sim_now = first.when;
	first.timer->fire(first.timer);
	return true;
}

/* SplitMix64. */
uint64_t draw_from(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

void chance_seed(uint64_t seed)
{
	agenda.dice = draw_from(&seed);
}

uint64_t chance(uint64_t limit)
{
	return limit ? draw_from(&agenda.dice) % limit : 0;
}

uint64_t chance_between(uint64_t least, uint64_t most)
{
	double share = (double)chance(UINT32_MAX) / UINT32_MAX;

	return (uint64_t)((double)least * pow((double)most / (double)least, share));
}
