// SPDX-License-Identifier: MIT
/* What holds for any list of stores. A failure prints its seed. */
#include <math.h>
#include <string.h>

#include "examples/random.h"
#include "stores.h"

#define SEEDS 3000
#define REQUIRE(cond) ((cond) ? (void)0 : FAIL("seed %d: %s is false", seed, #cond))

static int seed;
static uint64_t drawn;
static double wanted;

static int between(int least, int most)
{
	return random_between(seed, drawn++, least, most);
}

/* Only if @tangled does a domain span nodes. */
static void invent(int most, bool tangled)
{
	static const double ps[] = { 0.3, 0.5, 0.75, 0.9, 0.9, 0.99, 0.999 };
	static const double goals[] = { 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999999 };
	int size;

	drawn = 0;
	size = between(1, most);
	wanted = goals[between(0, ARRAY_SIZE(goals) - 1)];
	for (start_over(0, 0); (int)count < size;) {
		struct candidate *store = add(ps[between(0, ARRAY_SIZE(ps) - 1)]);

		store->cost = between(0, 3);
		store->load = between(0, 9) ? between(0, 3) * 1000 : LOAD_UNKNOWN;
		store->latency_ns = between(0, 4) * MSEC;
		store->node = between(0, 1) ? between(1, size) : 0;
		store->domain = between(0, size) + (tangled ? 0 : 100 * store->node);
		store->up = between(0, 7);
	}
}

static bool clash(const struct candidate *a, const struct candidate *b)
{
	return a->domain == b->domain || (a->node && a->node == b->node);
}

/* The least loss of all sets that add stores from @from on to the @size in @set. */
static double least_loss(size_t from, const struct candidate **set, unsigned int size)
{
	double least = 1;

	for (size_t i = from; i < count && size < REPLICAS_MAX; i++) {
		bool fits = stores[i].up;

		for (unsigned int j = 0; j < size; j++)
			fits &= !clash(set[j], &stores[i]);
		set[size] = &stores[i];
		if (fits)
			least = fmin(least, (1 - stores[i].p) * least_loss(i + 1, set, size + 1));
	}
	return least;
}

static void check_sound(void)
{
	unsigned int placed = 0, up = 0;
	double loss = 1;

	for (size_t i = 0; i < count; i++) {
		placed += is_placed(&stores[i]);
		up += stores[i].up;
		REQUIRE(stores[i].quality >= 0 && stores[i].quality <= 1);
		REQUIRE(stores[i].closeness >= 0 && stores[i].closeness <= 1);
	}
	REQUIRE(placed == placement.count && placed <= REPLICAS_MAX && !placed == !up);
	for (unsigned int i = 0; i < placement.count; i++) {
		const struct candidate *store = &stores[placement.replica[i]];

		REQUIRE(store->up && is_placed(store));
		if (store->reason == PLACED_EXTRA) {
			REQUIRE(i && !placement.reached);
			continue;
		}
		loss *= 1 - store->p;
		for (unsigned int j = 0; j < i; j++)
			REQUIRE(!clash(store, &stores[placement.replica[j]]));
	}
	REQUIRE(fabs(1 - loss - placement.reliability) < 1e-12);
	REQUIRE(placement.reached == (placement.reliability >= wanted));
	for (unsigned int i = 1; placement.reached && i < placement.count; i++)
		REQUIRE(1 - loss / (1 - stores[placement.replica[i]].p) < wanted);
}

static uint64_t holders(void)
{
	uint64_t set = 0;

	for (size_t i = 0; i < count; i++)
		set |= (uint64_t)is_placed(&stores[i]) << i;
	return set;
}

TEST(the_goal_is_reached_if_any_set_would_reach_it)
{
	const struct candidate *set[REPLICAS_MAX];
	unsigned int reached = 0;

	for (seed = 0; seed < SEEDS; seed++) {
		double best;

		invent(13, false);
		best = 1 - least_loss(0, set, 0);
		choose(wanted);
		check_sound();
		REQUIRE(placement.reached || fabs(placement.reliability - best) < 1e-12);
		reached += placement.reached;
	}
	CHECK(reached > SEEDS / 4 && reached < SEEDS * 9 / 10);
}

TEST(noise_moves_nothing)
{
	for (seed = 0; seed < SEEDS / 10; seed++) {
		struct candidate truth[STORES_MAX];
		size_t primary;
		uint64_t before;

		invent(STORES_MAX, false);
		/* The stores differ by less than it takes to move a replica. */
		for (size_t i = 0; i < count; i++) {
			stores[i].load = between(1000, 2000);
			stores[i].latency_ns = between(1000, 2000) * USEC;
		}
		memcpy(truth, stores, sizeof(truth));
		choose(wanted);
		before = holders();
		primary = placement.replica[0];
		for (int round = 0; round < 30; round++) {
			obey();
			for (size_t i = 0; i < count; i++) {
				stores[i].load = truth[i].load * between(70, 130) / 100;
				stores[i].latency_ns = truth[i].latency_ns * between(70, 130) / 100;
			}
			choose(wanted);
			REQUIRE(holders() == before && placement.replica[0] == primary);
		}
	}
}

TEST(losses_and_returns)
{
	for (seed = 0; seed < SEEDS / 3; seed++) {
		invent(seed % 10 ? 12 : STORES_MAX, true);
		choose(wanted);
		for (int round = 0; round < 20; round++) {
			size_t at = between(0, (int)count - 1), primary = placement.replica[0];
			bool harmless = placement.reached && !is_placed(&stores[at]);
			uint64_t before = holders();

			obey();
			stores[at].up = !stores[at].up;
			stores[at].holds = HOLDS_NOTHING;
			placement.doubts = 0;
			choose(wanted);
			check_sound();
			if (harmless)
				REQUIRE(holders() == before && placement.replica[0] == primary);
		}
	}
}
