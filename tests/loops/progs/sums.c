// SPDX-License-Identifier: MIT
/* sums N: results that show any change in the order of combining, or in fusing. C and C++. */
#include <filch.h>

#include "harness/marks.h"

/* x -> a * x + b. Composing two multiplies and adds, within a combine and from one to the next. */
struct map {
	double a, b;
};

static struct map compose(struct map f, struct map g)
{
	struct map both = { g.a * f.a, g.a * f.b + g.b };

	return both;
}

static double noise(int64_t i)
{
	uint64_t bits = (uint64_t)i * 0x9e3779b97f4a7c15;

	return (double)(int64_t)(bits ^ bits >> 29) / 1e19;
}

/* A product that a sum could swallow. */
FILCH_REDUCE(double, products, FILCH_SUM, i)
{
	return noise(i) * noise(~i);
}

/* A product that a loop would hoist away from its sum. */
FILCH_REDUCE(double, hoisted, FILCH_SUM, i, (double, x), (double, y))
{
	return x * y + noise(i);
}

FILCH_REDUCE(struct map, maps, compose, i)
{
	struct map one = { 1 + noise(i) / 1e4, noise(~i) };

	return one;
}

FILCH_FOR(line, i, (int64_t, n))
{
	struct map same = { 1, 0 };
	struct map all = filch_reduce(maps, i, n, same);

	printf("%a %a %a %a\n", filch_reduce(products, -i, n, 0),
	       filch_reduce(hoisted, i, n, 0, noise(i + 1) / 1e3, noise(i + 2)), all.a, all.b);
	mark("line");
}

int main(int argc, char **argv)
{
	expect(argc == 2);
	filch_for(line, 0, 40, strtoll(argv[1], NULL, 10));
}
