// SPDX-License-Identifier: MIT
/* Searches that only filch_finish() can end. */
#include <filch.h>

#include "harness/marks.h"

#define NEEDLE 700001

struct found {
	long where;
	filch_blob proof;
};

FILCH_DECLARE(struct found, find, (bool, tiny));

static struct found found_at(long where)
{
	return (struct found){ where, filch_blob_from("proof", 6) };
}

FILCH_TASK(void, spin)
{
	flag_raise("spinning");
	for (volatile int forever = 1; forever;)
		;
}

FILCH_TASK(void, block)
{
	flag_raise("blocked");
	flag_await("never");
}

FILCH_TASK(void, finder)
{
	flag_await("spinning");
	flag_await("blocked");
	filch_finish(find, found_at(42));
}

FILCH_TASK(void, range, (long, from), (long, count))
{
	if (count == 1) {
		if (from == NEEDLE)
			filch_finish(find, { .where = from });
		return;
	}
	FILCH_FUTURE(range) upper = filch_spawn(range, from + count / 2, count / 2);
	filch_call(range, from, count / 2);
	filch_join(range, upper);
}

FILCH_DEFINE(struct found, find, (bool, tiny))
{
	mark("find");
	puts("searching");
	/* The run's output is what has been shown when it ends. */
	flag_await("shown");
	if (tiny) {
		filch_call(range, 0, 1L << 50);
	} else {
		filch_spawn(spin);
		filch_spawn(block);
		filch_call(finder);
	}
	return (struct found){ .where = -1 };
}

FILCH_TASK(long, twice, (long, n))
{
	mark("twice");
	return 2 * n;
}

FILCH_TASK(int, announce, (int, run))
{
	printf("run %d\n", run);
	/* Too short for the line to be shown in passing, so it is up to filch_finish(). */
	usleep(2000);
	filch_finish(announce, 7 * run);
}

int main(int argc, char **argv)
{
	struct found found;

	if (mode_is("announce")) {
		for (int run = 1; run <= 2; run++)
			printf("%d\n", filch_run(announce, run));
		return 0;
	}
	if (mode_is("wrong-root"))
		filch_run(range, NEEDLE, 1);
	found = filch_run(find, mode_is("tiny"));
	if (!mode_is("tiny"))
		puts(filch_blob_data(found.proof));
	printf("%ld\n", filch_run(twice, found.where));
}
