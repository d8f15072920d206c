/* SPDX-License-Identifier: MIT */
/* Simulated time and chance. Nothing else in a run comes from outside, so its seed replays it. */
#ifndef SIM_CLOCK_H
#define SIM_CLOCK_H

#include "base/base.h"

struct timer {
	void (*fire)(struct timer *timer);
	size_t place; /* in the heap; 0 while it is not set */
};

extern uint64_t sim_now;

void timer_set(struct timer *timer, uint64_t when);
/* Unless it is set to fire sooner. */
void timer_hasten(struct timer *timer, uint64_t when);
void timer_cancel(struct timer *timer);
/* Fire the earliest timer, if it is due by @limit; otherwise go on to @limit. */
bool timer_fire_next(uint64_t limit);

/* The next number of the sequence that *@state stands in. */
uint64_t draw_from(uint64_t *state);

void chance_seed(uint64_t seed);
/* Below @limit. */
uint64_t chance(uint64_t limit);
/* Each order of magnitude is as likely as the next. */
uint64_t chance_between(uint64_t least, uint64_t most);

#endif
