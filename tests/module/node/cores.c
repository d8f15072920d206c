// SPDX-License-Identifier: MIT
/* A worker dumps core into a pipe that is not read until the flag "collect" is up. */
#include <elf.h>
#include <sys/resource.h>

#include "node.h"

#define CORE test_prog("mortal"), "core"

static void hold_cores(void)
{
	char *here = getcwd(NULL, 0);

	/* It shrinks the tasks' stacks, whose every page would go through the pipe. */
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ GIB, GIB }) == 0);
	test_write("collector", xformat("cd %s; until [ -e collect ]; do sleep 0.1; done\n"
					"cat >part; mv part core\n",
					here));
	put("/proc/sys/kernel/core_pattern", xformat("|/bin/sh %s/collector", here));
}

static pid_t first_marker(void)
{
	return (pid_t)strtol(test_read(MARKS, NULL) + strlen("<ran>"), NULL, 10);
}

static void check_dumping(void)
{
	CHECK_HAS(test_read(xformat("/proc/%d/status", first_marker()), NULL), "CoreDumping:\t1");
}

static void collect_whole_core(void)
{
	char *ballast = memset(xalloc(BALLAST_SIZE), BALLAST_BYTE, BALLAST_SIZE), *core;
	const Elf64_Phdr *last;
	const Elf64_Ehdr *head;
	size_t size;

	flag_raise("collect");
	WAIT_LONG((core = test_read("core", &size)));
	CHECK_GE(size, BALLAST_SIZE);
	head = (void *)core;
	last = (Elf64_Phdr *)(core + head->e_phoff) + head->e_phnum - 1;
	CHECK_EQ(head->e_type, ET_CORE);
	CHECK_EQ(size, last->p_offset + last->p_filesz);
	CHECK(memmem(core, size, ballast, BALLAST_SIZE));
}

/* The run is over by the time that this returns, but for the core. */
static void await_second_try(void)
{
	WAIT_LONG(marks("ran") == 2);
	usleep(500000);
	check_dumping();
}

GUEST_TEST(a_task_goes_on_while_its_core_is_written)
{
	struct prog *prog;

	hold_cores();
	become_user();
	prog = start_unnamed(1, CORE);
	await_second_try();
	collect_whole_core();
	CHECK_EQ(stats_of(CHECK_PRINTS(prog, MORTAL_ANSWER)).failures, 1);
}

/* Its robust futexes are in the seat, which has another worker by then. */
GUEST_TEST(the_end_of_a_dump_leaves_the_replacement_alone)
{
	struct prog *prog;

	hold_cores();
	flag_raise(SLOW);
	prog = start_unnamed(1, CORE);
	await_second_try();
	collect_whole_core();
	WAIT_LONG(!test_exists(xformat("/proc/%d", first_marker())));
	usleep(200000);
	flag_raise("go");
	CHECK_EQ(stats_of(CHECK_PRINTS(prog, MORTAL_ANSWER)).failures, 1);
	CHECK_EQ(marks("ran"), 2);
}

GUEST_TEST(a_stop_does_not_wait_for_a_core)
{
	struct prog *prog;

	hold_cores();
	prog = start_job(1, CORE);
	await_second_try();
	CHECK(kill(prog->pid, SIGTERM) == 0);
	WAIT_FOR(prog_ended(prog));
	CHECK_EXIT(prog, EX_TEMPFAIL);
	flag_raise("collect");
}

GUEST_TEST(a_node_that_waits_for_a_core_serves_its_links)
{
	struct nodes all = { .argv = ARGV(CORE), .options = ARGV("--lease", "1m") };

	hold_cores();
	nodes_add(&all, 1);
	await_second_try();
	nodes_add(&all, 1);
	check_dumping();
	collect_whole_core();
	CHECK_NODES_PRINT(&all, MORTAL_ANSWER);
}
