// SPDX-License-Identifier: MIT
/* The folder store against SQLite and fio, which take turns with it. */
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench.h"

#define ROUNDS 5
#define FACTS 1e6
#define RATE_LEAST 1e6
#define SQLITE_RATIO_LEAST 4
#define LOAD_MOST_S 0.5
/* The agent's: a run this long has one commit more. */
#define COMMIT_GAP_S 0.1
#define BLOB_BYTES (960 * MIB)
#define FIO_SHARE_LEAST 0.8

static double seconds_of(struct prog *prog)
{
	return strtod(CHECK_EXIT(prog, 0)->out, NULL) / SEC;
}

/* Nothing that the last contender left may be written on this one's time. */
static void clear(void)
{
	int here = open(".", O_RDONLY | O_DIRECTORY);

	test_remove("contest");
	CHECK_EQ(mkdir("contest", 0700), 0);
	CHECK_EQ(syncfs(here), 0);
	close(here);
}

static double run_facts(const char *action, double count)
{
	return seconds_of(
		prog_start(test_prog("facts"), action, "contest", xformat("%.0f", count)));
}

void row_facts(void)
{
	double ours = INFINITY, theirs = INFINITY, load = INFINITY, batch;

	for (int round = 0; round < ROUNDS; round++) {
		clear();
		ours = fmin(ours, run_facts("save", FACTS));
		CHECK_EXIT(prog_start("sh", "-c",
				      "dd if=\"$(echo contest/*.seg)\" iflag=nocache count=0"),
			   0);
		load = fmin(load, run_facts("load", FACTS));
		clear();
		batch = ceil(FACTS / ceil(ours / COMMIT_GAP_S));
		theirs = fmin(theirs, seconds_of(prog_start(test_prog("sqlite-facts"), "contest/db",
							    xformat("%.0f", FACTS),
							    xformat("%.0f", batch))));
	}
	report("durable 64-byte facts a second", xformat("%.1fM", FACTS / ours / 1e6),
	       xformat(">= %.0fM", RATE_LEAST / 1e6), FACTS / ours >= RATE_LEAST,
	       "from the table, through the agent, to a folder");
	report("durable facts: against SQLite", xformat("%.1fx", theirs / ours),
	       xformat(">= %dx", SQLITE_RATIO_LEAST), theirs / ours >= SQLITE_RATIO_LEAST,
	       xformat("%.2fM a second in WAL, synchronous FULL, %.0f a commit",
		       FACTS / theirs / 1e6, batch));
	report("reading 1,000,000 facts on resume", xformat("%.2f s", load),
	       xformat("< %.1f s", LOAD_MOST_S), load < LOAD_MOST_S, "not cached, into the table");
}

static double fio_seconds(const char *direct)
{
	struct prog *fio;
	json_t *job;

	clear();
	fio = CHECK_EXIT(prog_start("fio", "--name=w", "--filename=contest/fio", "--rw=write",
				    "--bs=1M", "--ioengine=libaio", "--iodepth=4", "--end_fsync=1",
				    direct, xformat("--size=%zu", BLOB_BYTES),
				    "--output-format=json"),
			 0);
	job = json_array_get(json_object_get(json_loads(fio->out, 0, NULL), "jobs"), 0);
	CHECK(job);
	return json_number_value(json_object_get(json_object_get(job, "write"), "runtime")) / 1000;
}

static double megabytes_a_second(uint64_t *times)
{
	return (double)BLOB_BYTES / 1e6 * SEC / (double)median_of(times, ROUNDS);
}

/* Medians: a thin disk takes some runs at twice its usual speed, by where their blocks fall. */
void row_bulk(void)
{
	uint64_t times[3][ROUNDS];
	double ours, direct, buffered, share;

	for (int round = 0; round < ROUNDS; round++) {
		clear();
		times[0][round] = run_facts("blobs", BLOB_BYTES) * SEC;
		times[1][round] = fio_seconds("--direct=1") * SEC;
		times[2][round] = fio_seconds("--direct=0") * SEC;
	}
	ours = megabytes_a_second(times[0]);
	direct = megabytes_a_second(times[1]);
	buffered = megabytes_a_second(times[2]);
	share = ours / fmax(direct, buffered);
	report("large blobs: against fio's writes", xformat("%.0f%%", 100 * share),
	       xformat(">= %.0f%%", 100 * FIO_SHARE_LEAST), share >= FIO_SHARE_LEAST,
	       xformat("median %.0f MB/s; fio %.0f direct, %.0f buffered", ours, direct, buffered));
}
