/* SPDX-License-Identifier: MIT */
/* Random numbers without state, so that a task that runs again draws the same ones. */
#ifndef EXAMPLES_RANDOM_H
#define EXAMPLES_RANDOM_H

#include <stdint.h>

/* Number @i of the SplitMix64 sequence that starts from @seed. */
static inline uint64_t random_at(uint64_t seed, uint64_t i)
{
	uint64_t bits = seed + (i + 1) * 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

/* The same as a fraction, above 0 and at most 1. */
static inline double random_fraction(uint64_t seed, uint64_t i)
{
	return (double)((random_at(seed, i) >> 11) + 1) * 0x1p-53;
}

/* The same as a whole number, from @least to @most. */
static inline int random_between(uint64_t seed, uint64_t i, int least, int most)
{
	return least + (int)((random_at(seed, i) >> 32) * (most - least + 1) >> 32);
}

#endif
