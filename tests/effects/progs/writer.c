// SPDX-License-Identifier: MIT
/* writer MODE FILE: the ways in which a job writes files. */
#include <filch.h>

#include "harness/marks.h"

#define CHEAP 1000000

static const char *path;
static FILE *of_main;

static void put(const char *name, const char *text)
{
	FILE *file = filch_fopen(name, "w");

	expect(file && fputs(text, file) >= 0 && !fclose(file));
}

static void pause_at(const char *name)
{
	mark("%s", name);
	flag_await(name);
}

FILCH_TASK(void, nothing)
{
}

FILCH_TASK(void, in_steps)
{
	FILE *file = filch_fopen(path, "w");

	expect(file && fputs("first\n", file) >= 0 && !fflush(file));
	pause_at("half");
	expect(fputs("second\n", file) >= 0 && !fclose(file));
	pause_at("closed");
}

FILCH_FOR(rarely, i)
{
	char name[100];

	if (i % (CHEAP / 10) != 4321)
		return;
	snprintf(name, sizeof(name), "%s/%d", path, (int)i);
	put(name, name);
	mark("put%d", (int)i);
}

FILCH_TASK(void, borrow)
{
	fputs("from a task\n", of_main);
	fflush(of_main);
}

FILCH_TASK(void, to_stdout)
{
	puts("before");
	fflush(stdout);
	put("/dev/stdout", "after\n");
}

/* It reads the old bytes while the new ones are under way. */
static void rewrite(void)
{
	FILE *next = filch_fopen(path, "w"), *old = fopen(path, "r");

	expect(next && old && fputc(fgetc(old) + 1, next) >= 0 && !fclose(next) && !fclose(old));
	filch_run(nothing);
}

static void write_and_read(void)
{
	FILE *back;

	put(path, "new\n");
	back = fopen(path, "r");
	expect(back && !fclose(back));
	filch_run(nothing);
}

static void across_a_run(bool lend)
{
	of_main = filch_fopen(path, "w");
	expect(of_main && fputs("first\n", of_main) >= 0);
	if (lend)
		filch_run(borrow);
	filch_run(nothing);
	expect(fputs("second\n", of_main) >= 0 && !fclose(of_main));
}

int main(int argc, char **argv)
{
	expect(argc == 3);
	path = argv[2];
	if (mode_is("steps"))
		filch_run(in_steps);
	if (mode_is("rarely"))
		filch_for(rarely, 0, CHEAP);
	if (mode_is("stdout"))
		filch_run(to_stdout);
	if (mode_is("rewrite"))
		rewrite();
	if (mode_is("readback"))
		write_and_read();
	if (mode_is("across") || mode_is("lend"))
		across_a_run(mode_is("lend"));
	if (mode_is("after")) {
		filch_run(nothing);
		put(path, "first\nsecond\n");
		pause_at("closed");
	}
}
