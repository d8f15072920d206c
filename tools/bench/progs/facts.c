// SPDX-License-Identifier: MIT
/*
 * facts save|load FOLDER COUNT, or blobs FOLDER BYTES: what a driver does with its store.
 * Prints the nanoseconds from when the facts exist until all are durable, or that the load took.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/saver.h"
#include "recovery/archive.h"
#include "recovery/table.h"

#define KEY 1
#define CHILDREN 8
/* As a blob is cut up. */
#define BLOB_PIECE (192 * KIB)
#define LIMIT (600 * SEC)

static uint64_t count, given, start;
static char *blob;

/* There is no program to describe. */
char *__wrap_job_manifest_update(void);
char *__wrap_job_manifest_update(void)
{
	return NULL;
}

static bool drops_nothing(struct id uses, uint32_t epoch)
{
	(void)uses;
	(void)epoch;
	return false;
}

static struct id id_at(uint64_t n)
{
	return id_of(&n, sizeof(n));
}

/* A tree of links, none of which retires another. */
static void fill_table(void)
{
	_Static_assert(sizeof(struct fact_task) == 64, "the size that the targets name");
	for (uint64_t n = 0; n < count; n++) {
		struct fact_task link = { .head = { FACT_LINK, sizeof(link) },
					  .id = id_at(n),
					  .parent = n ? id_at((n - 1) / CHILDREN) : anchor_of(0) };

		table_add(&link.head);
	}
}

static size_t next_piece(enum fact_sink sink, void *fact)
{
	(void)sink;
	if (given == count)
		return 0;
	memcpy(fact, blob + given++ * BLOB_PIECE, BLOB_PIECE);
	return BLOB_PIECE;
}

static void rewind_blob(enum fact_sink sink)
{
	(void)sink;
	given = 0;
}

static uint64_t blob_bytes(enum fact_sink sink)
{
	(void)sink;
	return count * BLOB_PIECE;
}

static void fill_blob(void)
{
	blob = xrealloc(NULL, blob_bytes(SINK_STORE));
	for (uint64_t at = 0; at < blob_bytes(SINK_STORE); at += sizeof(at))
		*(uint64_t *)(blob + at) = at * UINT64_C(0x9e3779b97f4a7c15);
}

static bool save(const struct job *job, const struct fact_source *source, void (*fill)(void))
{
	close(openat(job->dir, JOB_MANIFEST, O_WRONLY | O_CREAT, 0600));
	if (saver_start(job, source))
		return false;
	fill();
	start = now_ns();
	return saver_finish(LIMIT) && saver_state()->bytes_stored > source->live_bytes(SINK_STORE);
}

static bool load(const struct job *job)
{
	struct idmap loose = { 0 };
	int status;

	start = now_ns();
	status = store_load(job->dir, job->path, job->key, archive_load);
	archive_loaded(&loose);
	return !status && !loose.count && table_bytes() == count * sizeof(struct fact_task);
}

int main(int argc, char **argv)
{
	static const struct fact_source table = { archive_give, archive_restart, archive_live };
	static const struct fact_source pieces = { next_piece, rewind_blob, blob_bytes };
	struct job job = { .key = KEY };
	bool done;

	if (argc != 4)
		return EX_USAGE;
	mkdir(argv[2], 0700);
	job.path = argv[2];
	job.dir = open(job.path, O_RDONLY | O_DIRECTORY);
	count = strtoull(argv[3], NULL, 10) / (strcmp(argv[1], "blobs") ? 1 : BLOB_PIECE);
	archive_start(&(struct archive_rules){ 1, drops_nothing });
	if (!strcmp(argv[1], "save"))
		done = save(&job, &table, fill_table);
	else if (!strcmp(argv[1], "blobs"))
		done = save(&job, &pieces, fill_blob);
	else
		done = load(&job);
	printf("%" PRIu64 "\n", now_ns() - start);
	return done ? 0 : EX_IOERR;
}
