/* SPDX-License-Identifier: MIT */
/*
 * progs/uts is the example, with a beat for each node of the tree. It keeps count in the file BEATS
 * of its current folder, which the test maps too. Each worker crawls after its first BEATS_FAST,
 * until the test says hurry: so a search lasts as long as it is needed, on any machine.
 */
#ifndef TESTS_MODULE_BEATS_H
#define TESTS_MODULE_BEATS_H

#include <linux/filch.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define BEATS "beats"
#define BEATS_FAST 20000
#define BEATERS_MAX 256
#define FENCES_MAX 16

/* As of the moment when read() returned @event. */
struct fence_seen {
	struct filch_event event;
	unsigned int workers;
	uint64_t beats;
};

struct beats {
	_Atomic bool hurry;
	_Atomic unsigned int workers, fences;
	struct fence_seen fence[FENCES_MAX];
	struct {
		_Alignas(64) _Atomic uint64_t count;
	} worker[BEATERS_MAX]; /* in the order of their birth */
};

/* Of the first so many @workers. */
static inline uint64_t beats_of(const struct beats *beats, unsigned int workers)
{
	uint64_t sum = 0;

	while (workers--)
		sum += beats->worker[workers].count;
	return sum;
}

static inline void beats_note_fence(struct beats *beats, const struct filch_event *event)
{
	unsigned int workers = beats->workers;

	beats->fence[beats->fences] =
		(struct fence_seen){ *event, workers, beats_of(beats, workers) };
	beats->fences++;
}

#endif
