// SPDX-License-Identifier: MIT
/* mortal MODE: a task that ends its worker, in the way that MODE names. */
#include <filch.h>
#include <sys/resource.h>

#include "harness/marks.h"
#include "module/mortal.h"

static const char *mode;

static bool is(const char *name)
{
	return !strcmp(mode, name);
}

static void fault(void)
{
	static volatile int *volatile nowhere = (int *)sizeof(int);

	*nowhere = 1;
}

static void dump_core(void)
{
	char *volatile ballast = malloc(BALLAST_SIZE);

	memset(ballast, BALLAST_BYTE, BALLAST_SIZE);
	expect(!setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	fault();
}

static void starve(void)
{
	flag_await("eat");
	for (char *volatile food;;) {
		food = malloc(BALLAST_SIZE);
		memset(food, BALLAST_BYTE, BALLAST_SIZE);
	}
}

FILCH_TASK(int, mortal, (int, number))
{
	mark("ran");
	if (is("core") && flag_raise("dumped"))
		dump_core();
	if (is("starve") && flag_raise("starved"))
		starve();
	if (is("fault"))
		fault();
	if (is("exit"))
		exit(3);
	if (is("_exit"))
		_exit(4);
	if (is("kill") && flag_raise("died"))
		raise(SIGTERM);
	if (is("churn") && number % 2 && flag_raise("died"))
		raise(SIGKILL);
	flag_lower("died");
	if (number == 0 && flag_is_up(SLOW))
		flag_await("go");
	return number + 7;
}

int main(int argc, char **argv)
{
	expect(argc == 2);
	mode = argv[1];
	for (int number = is("churn") ? CHURNS : 0; number; number--)
		expect(filch_run(mortal, number) == number + 7);
	printf("%d\n", filch_run(mortal, 0));
}
