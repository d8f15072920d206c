// SPDX-License-Identifier: MIT
#include "store/quality.h"

#include <math.h>

/* Scaling would blow the least difference up to the whole range, so noise is taken out first. */
#define NOISE_FACTOR 1.25
#define LOAD_NOISE 50.0
#define LATENCY_NOISE (500.0 * USEC)

/* Far beyond the noise, so that no value near a threshold sends a replica back and forth. */
#define MOVE_FACTOR 4
#define MOVE_MARGIN 0.05

/* Of each trait less is better, and a negative value is unknown. */
enum trait {
	RISK,
	COST,
	LOAD,
	LATENCY,
	TRAITS
};

static const double noise[TRAITS] = { [LOAD] = LOAD_NOISE, [LATENCY] = LATENCY_NOISE };

struct scale {
	double least, most;
};

static double value_of(const struct candidate *store, enum trait trait)
{
	switch (trait) {
	case RISK:
		return 1 - store->p;
	case COST:
		return store->cost;
	case LOAD:
		return store->load;
	default:
		return store->latency_ns ? (double)store->latency_ns : -1;
	}
}

static struct scale scale_of(const struct candidate *stores, size_t count, enum trait trait)
{
	struct scale scale = { INFINITY, 0 };

	for (size_t i = 0; i < count; i++) {
		double value = value_of(&stores[i], trait);

		if (stores[i].up && value >= 0)
			scale = (struct scale){ fmin(scale.least, value), fmax(scale.most, value) };
	}
	return scale;
}

static double mark(const struct candidate *store, const struct scale *scales, enum trait trait)
{
	struct scale scale = scales[trait];
	double value = value_of(store, trait);
	double as_good = noise[trait] ? scale.least * NOISE_FACTOR + noise[trait] : scale.least;

	if (scale.most <= as_good)
		return 1;
	if (value < 0)
		return 0.5;
	return value <= as_good ? 1 : (scale.most - value) / (scale.most - scale.least);
}

void quality_rate(struct candidate *stores, size_t count)
{
	struct scale scales[TRAITS];

	for (enum trait trait = 0; trait < TRAITS; trait++)
		scales[trait] = scale_of(stores, count, trait);
	for (struct candidate *store = stores; store < stores + count; store++) {
		store->quality = store->closeness = 0;
		if (!store->up)
			continue;
		for (enum trait trait = RISK; trait <= LOAD; trait++)
			store->quality += mark(store, scales, trait);
		store->quality /= 3;
		store->closeness = mark(store, scales, LATENCY);
	}
}

/* Closeness weighs as much as each of quality's three terms. */
double quality_as_shadow(const struct candidate *store)
{
	return (3 * store->quality + store->closeness) / 4;
}

static bool far_below(const struct candidate *a, const struct candidate *b, enum trait trait)
{
	return value_of(a, trait) >= 0 &&
	       MOVE_FACTOR * (value_of(a, trait) + noise[trait]) < value_of(b, trait);
}

bool quality_outclasses(const struct candidate *better, const struct candidate *worse)
{
	return (far_below(better, worse, LOAD) || far_below(better, worse, LATENCY)) &&
	       quality_as_shadow(better) > quality_as_shadow(worse) + MOVE_MARGIN;
}
