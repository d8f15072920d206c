// SPDX-License-Identifier: MIT
/* runs MODE: filch_run() in a task, and several times in main. */
#include <filch.h>

#include "harness/marks.h"

static long scale, *table;

static long fib_by_runs(int n);

FILCH_TASK(long, fib, (int, n))
{
	if (n < 2)
		return n;
	FILCH_FUTURE(fib) a = filch_spawn(fib, n - 1);
	long b = fib_by_runs(n - 2);
	return filch_join(fib, a) + b;
}

static long fib_by_runs(int n)
{
	return filch_run(fib, n);
}

FILCH_TASK(long, scaled, (int, index))
{
	mark("scale %ld", scale);
	usleep(20000);
	return scale * table[index];
}

FILCH_TASK(long, sum)
{
	FILCH_FUTURE(scaled) first = filch_spawn(scaled, 0);
	long second = filch_call(scaled, 1);

	if (scale == 3 && flag_is_up(SLOW))
		pause();
	return filch_join(scaled, first) + second;
}

static void run_three_times(void)
{
	table = calloc(2, sizeof(*table));
	for (scale = 1; scale <= 3; scale++) {
		table[0] += 10;
		table[1] += 1;
		printf("%ld\n", filch_run(sum));
	}
}

FILCH_TASK(int, doomed)
{
	abort();
}

static void go_on_after_failure(void)
{
	int result = 5, status = filch_try_run(doomed, &result);

	printf("status %d, result %d\n", status, result);
	printf("%ld\n", filch_run(fib, 10));
}

int main(int argc, char **argv)
{
	if (mode_is("nested"))
		printf("%ld\n", fib_by_runs(27));
	if (mode_is("globals"))
		run_three_times();
	if (mode_is("try"))
		go_on_after_failure();
	if (mode_is("status"))
		return (int)filch_run(fib, 9);
}
