// SPDX-License-Identifier: MIT
/* remote MODE [COUNT MS]: the workloads of cluster.c. Each waits for the flag "go". */
#include <filch.h>

#include "base/base.h"
#include "harness/marks.h"

#define STEALS 1000
/* Long enough that a thief asks for one at a time. */
#define BUSY_NS (1500 * USEC)

struct stint {
	uint64_t from, to;
	long pid;
};

FILCH_TASK(struct stint, busy, (int, index))
{
	struct stint stint = { now_ns(), 0, getpid() };

	(void)index;
	while ((stint.to = now_ns()) < stint.from + BUSY_NS)
		;
	return stint;
}

/* A thief takes them oldest first. Print the time from the end of one to the start of the next. */
FILCH_TASK(int, steals)
{
	static FILCH_FUTURE(busy) tasks[STEALS];
	struct stint later = { 0 };

	for (int i = 0; i < STEALS; i++)
		tasks[i] = filch_spawn(busy, i);
	for (int i = STEALS; i--;) {
		struct stint stint = filch_join(busy, tasks[i]);

		if (stint.pid != getpid() && stint.pid == later.pid)
			printf("%ld\n", (long)(later.from - stint.to));
		later = stint;
	}
	return 0;
}

FILCH_TASK(long, naps, (long, from), (long, to), (long, ms))
{
	static bool begun;

	if (to - from > 1) {
		FILCH_FUTURE(naps) upper = filch_spawn(naps, (from + to) / 2, to, ms);
		long lower = filch_call(naps, from, (from + to) / 2, ms);

		return lower + filch_join(naps, upper);
	}
	if (!begun)
		mark("began %d at %lu", getppid(), (unsigned long)now_ns());
	begun = true;
	usleep(flag_is_up("hurry") ? 0 : (useconds_t)ms * 1000);
	return from;
}

FILCH_TASK(long, fetch, (filch_blob, blob))
{
	uint64_t start = now_ns();

	flag_raise("fetching");
	filch_blob_data(blob);
	return (long)(now_ns() - start);
}

FILCH_TASK(int, hand_out, (filch_blob, blob))
{
	FILCH_FUTURE(fetch) far = filch_spawn(fetch, blob);

	flag_await("fetching");
	return printf("%ld\n", filch_join(fetch, far));
}

FILCH_TASK(int, make_blob, (long, size))
{
	return filch_call(hand_out, filch_blob_seal(memset(filch_blob_alloc(size), 1, size)));
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	/* The first call joins the cluster. */
	(void)filch_once(0);
	flag_await("go");
	if (mode_is("steals"))
		filch_run(steals);
	else if (mode_is("blob"))
		filch_run(make_blob, count);
	else if (argc == 4)
		printf("%ld\n", filch_run(naps, 0, count, strtol(argv[3], NULL, 10)));
}
