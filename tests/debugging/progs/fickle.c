// SPDX-License-Identifier: MIT
/* A tree whose leaves have the vice that the argument names, if any. */
#include <filch.h>

#include "harness/marks.h"

enum vice {
	NONE,
	RAND,
	COUNTER,
	TEXT
};

/* Its padding differs from run to run, which is no vice. */
struct padded {
	char tag;
	long value;
};

static enum vice vice;
static int calls;

FILCH_TASK(struct padded, leaf, (int, i))
{
	struct padded result;

	mark("leaf");
	memset(&result, ++calls, sizeof(result));
	result.tag = 'x';
	/* NOLINTNEXTLINE(cert-msc30-c,cert-msc50-cpp) */
	result.value = vice == RAND ? rand() : vice == COUNTER ? calls : i;
	printf("leaf %d\n", vice == TEXT ? calls : i);
	return result;
}

FILCH_TASK(long, tree, (int, from), (int, count))
{
	if (count == 1)
		return filch_call(leaf, from).value;
	FILCH_FUTURE(tree) upper = filch_spawn(tree, from + count / 2, count / 2);
	long sum = filch_call(tree, from, count / 2);

	return sum + filch_join(tree, upper);
}

/* One run fits a limit of two seconds, and two do not. */
FILCH_TASK(void, nap)
{
	mark("nap");
	usleep(1200 * 1000);
}

int main(int argc, char **argv)
{
	if (mode_is("nap")) {
		filch_run(nap);
		return 0;
	}
	vice = mode_is("rand")	  ? RAND :
	       mode_is("counter") ? COUNTER :
	       mode_is("text")	  ? TEXT :
				    NONE;
	printf("%ld\n", filch_run(tree, 0, 64));
}
