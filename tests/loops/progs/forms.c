// SPDX-License-Identifier: MIT
/* Each form that a loop can take, checked against serial code. Valid C and C++. */
#include <filch.h>

#include "harness/marks.h"

/* Joining two of these is associative, and shows any gap, overlap or change of order. */
struct stretch {
	int64_t from, to;
	char whole;
};

struct counts {
	int of[1000];
};

static struct stretch abut(struct stretch a, struct stretch b)
{
	struct stretch both = { a.from, b.to, (char)(a.whole && b.whole && a.to == b.from) };

	return both;
}

FILCH_REDUCE(struct stretch, cover, abut, i)
{
	struct stretch one = { i, i + 1, 1 };

	return one;
}

FILCH_REDUCE(long, six, FILCH_SUM, i, (char, a), (short, b), (int, from), (long, to), (float, e),
	     (struct counts, f))
{
	return a + b + from + to + (long)e + f.of[i];
}

FILCH_REDUCE(double, least, FILCH_MIN, i, (int, centre))
{
	return (double)((i - centre) * (i - centre)) + 0.5;
}

FILCH_REDUCE(int, most, FILCH_MAX, i)
{
	return (int)(-1 - i % 1000);
}

FILCH_REDUCE(long, count, FILCH_SUM, i)
{
	return 1;
}

FILCH_REDUCE(long, triangle, FILCH_SUM, row)
{
	return filch_reduce(count, 0, row, 0);
}

FILCH_TASK(long, twice, (long, n))
{
	return filch_reduce(count, 0, n, 0) + filch_reduce(count, -n, 0, 0);
}

FILCH_REDUCE(long, spawning, FILCH_SUM, i)
{
	FILCH_FUTURE(twice) a = filch_spawn(twice, i % 8);
	long b = filch_call(twice, 1);

	return filch_join(twice, a) + b;
}

/* A body may start its own loop. */
FILCH_REDUCE(long, leaves, FILCH_SUM, i, (int, depth))
{
	return depth ? filch_reduce(leaves, 0, 3, 0, depth - 1) : 1;
}

FILCH_FOR(say, i, (int, every))
{
	if (i % every)
		return;
	printf("%d ", (int)i);
}

FILCH_FOR(never, i)
{
	abort();
}

static void check_cover(int64_t from, int64_t to)
{
	struct stretch start = { from, from, 1 };
	struct stretch all = filch_reduce(cover, from, to, start);

	expect(all.whole && all.from == from && all.to == (to > from ? to : from));
}

static void check_ranges(void)
{
	static const int lengths[] = { -5, 0, 1, 2, 255, 256, 257, 512, 513, 769, 1000003 };

	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++)
		check_cover(-300, lengths[i] - 300);
	check_cover(INT64_MIN, INT64_MIN + 1001);
	check_cover(INT64_MAX - 1001, INT64_MAX);
	check_cover(INT64_MAX, INT64_MIN);
	filch_for(never, 7, 7);
}

int main(void)
{
	static struct counts counts;

	check_ranges();
	counts.of[999] = 7;
	expect(filch_reduce(six, 0, 1000, 100, 1, 2, 3, 4, 5, counts) == 100 + 15000 + 7);
	expect(filch_reduce(least, 0, 100000, 1e300, 77777) == 0.5);
	expect(filch_reduce(most, 1, 100000, INT32_MIN) == -1);
	expect(filch_reduce(triangle, 0, 2000, 0) == 2000 * 1999 / 2);
	expect(filch_run(twice, 100000) == 200000);
	expect(filch_reduce(spawning, 0, 80000, 0) == 10000L * (56 + 16));
	expect(filch_reduce(leaves, 0, 1, 0, 9) == 19683);
	filch_for(say, -200000, 200001, 100000);
	puts("ok");
}
