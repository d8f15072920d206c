// SPDX-License-Identifier: MIT
/* Ids, and the map keyed by them. */
#include <stdlib.h>

#include "base/id.h"
#include "harness.h"

TEST(an_id_depends_on_every_input)
{
	struct id a = id_of("a", 1), child = id_derive(a, "x", 1);
	struct id other_high = { a.lo, a.hi + 1 }, other_low = { a.lo + 1, a.hi };

	CHECK(id_equal(a, id_of("a", 1)));
	CHECK(!id_equal(a, id_of("b", 1)));
	CHECK(!id_equal(a, id_of("a", 2)));
	CHECK(id_equal(child, id_derive(a, "x", 1)));
	CHECK(!id_equal(child, id_derive(a, "y", 1)));
	CHECK(!id_equal(child, id_derive(other_high, "x", 1)));
	CHECK(!id_equal(child, id_derive(other_low, "x", 1)));
	CHECK(!id_equal(a, id_derive(a, "", 0)));
}

TEST(a_checksum_depends_on_its_seed)
{
	CHECK(checksum("fact", 4, 1) == checksum("fact", 4, 1));
	CHECK(checksum("fact", 4, 1) != checksum("fact", 4, 2));
	CHECK(checksum("fact", 4, 1) != checksum("facs", 4, 1));
}

TEST(an_empty_map_holds_nothing)
{
	struct idmap map = { 0 };
	void *value;

	CHECK(!idmap_get(&map, id_of("a", 1)));
	CHECK(!idmap_take(&map, id_of("a", 1)));
	idmap_for_each(value, &map)
		FAIL("found %p", value);
}

/* The keys share few low bits, so that removal must mend long runs of collisions. */
TEST(a_map_agrees_with_an_array)
{
	enum {
		KEYS = 500
	};
	static char values[KEYS];
	bool present[KEYS] = { 0 };
	struct idmap map = { 0 };
	size_t count = 0, visited = 0;
	unsigned int seed = 1;
	char *value;

	for (int step = 0; step < 200000; step++) {
		int i = rand_r(&seed) % KEYS;
		struct id key = { ~(uint64_t)(i % 7), i + 1 };

		CHECK(idmap_get(&map, key) == (present[i] ? &values[i] : NULL));
		count -= present[i];
		if (rand_r(&seed) % 2) {
			idmap_put(&map, key, &values[i]);
			present[i] = true;
		} else {
			CHECK(idmap_take(&map, key) == (present[i] ? &values[i] : NULL));
			present[i] = false;
		}
		count += present[i];
		CHECK_EQ(map.count, count);
	}
	idmap_for_each(value, &map) {
		CHECK(present[value - values]);
		visited++;
	}
	CHECK_EQ(visited, count);
	idmap_clear(&map);
	CHECK_EQ(map.count, 0);
}
