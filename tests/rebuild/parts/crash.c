// SPDX-License-Identifier: MIT
/* A second run that has one task which crashes. */
#include <filch.h>

#include "harness/marks.h"

#ifndef DEBUG
#define DEBUG
#endif

#ifndef FIELDS
#define FIELDS int base, spare
#endif

struct setup {
	FIELDS;
};

static int prepared;

FILCH_TASK(struct setup, prepare)
{
	mark("prepare");
	return (struct setup){ .base = 40 };
}

FILCH_TASK(int, item, (int, n))
{
	mark("item%d", n);
	DEBUG;
	if (n == 2)
		abort();
	return n + prepared;
}

FILCH_TASK(int, items, (int, count))
{
	int sum = 0;

	mark("items");
	for (int n = 0; n < count; n++)
		sum += filch_call(item, n);
	return sum;
}

int main(int argc, char **argv)
{
	expect(argc == 3 && !strcmp(argv[2], "a b\xff"));
	prepared = filch_run(prepare).base;
	return filch_run(items, atoi(argv[1]));
}
