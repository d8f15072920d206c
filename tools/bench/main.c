// SPDX-License-Identifier: MIT
/* bench [ROW...]: print the speed table, or some of its rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench.h"

#define COLUMNS "%-42s %9s  %-9s %-7s %s\n"

static const struct row {
	const char *name;
	void (*measure)(void);
} rows[] = {
	{ "fib", row_fib },
	{ "queens", row_queens },
	{ "t1l", row_t1l },
	{ "t3l", row_t3l },
	{ "kill", row_kill },
	{ "launch", row_launch },
	{ "memory", row_memory },
	{ "idle", row_idle },
	{ "size", row_size },
	{ "reduce", row_reduce },
	{ "checkpoint", row_checkpoint },
	{ "heat", row_heat },
	{ "blob", row_blob },
	{ "sort", row_sort },
	{ "steal", row_steal },
	{ "nodes", row_nodes },
	{ "node-kill", row_node_kill },
	{ "orphans", row_orphans },
	{ "join", row_join },
	{ "transfer", row_transfer },
	{ "module", row_module },
	{ "sim", row_sim },
	{ "facts", row_facts },
	{ "bulk", row_bulk },
	{ "replicas", row_replicas },
	{ "shadows", row_shadows },
};

static unsigned int nr_met, nr_missed;

void report(const char *measure, const char *figure, const char *target, bool met,
	    const char *beside)
{
	printf(COLUMNS, measure, figure, target, met ? "met" : "MISSED", beside);
	fflush(stdout);
	nr_met += met;
	nr_missed += !met;
}

struct prog *start_afresh(int workers, const char *const argv[])
{
	test_remove(JOB);
	return filch_startv(workers, NAMED, argv, NULL);
}

static const struct row *find_row(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(name, rows[i].name))
			return &rows[i];
	fprintf(stderr, "bench: no row is called '%s'. The rows are:", name);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		fprintf(stderr, " %s", rows[i].name);
	fputc('\n', stderr);
	exit(EX_USAGE);
}

int main(int argc, char **argv)
{
	/* Not in /tmp, which may be memory: the job folder belongs on a disk. */
	char *scratch = built("bench-XXXXXX");

	for (int i = 1; i < argc; i++)
		find_row(argv[i]);
	CHECK(mkdtemp(scratch));
	scratch_enter(scratch);

	printf(COLUMNS, "measure", "filch", "target", "", "beside");
	for (int i = 1; i < argc; i++)
		find_row(argv[i])->measure();
	for (size_t i = 0; argc == 1 && i < ARRAY_SIZE(rows); i++)
		rows[i].measure();
	printf("%u met, %u missed\n", nr_met, nr_missed);
	test_remove(scratch);
}
