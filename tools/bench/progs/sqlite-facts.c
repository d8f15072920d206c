// SPDX-License-Identifier: MIT
/*
 * sqlite-facts FILE COUNT BATCH: append 64-byte rows durably, BATCH to a transaction, in the way
 * that suits SQLite best: a prepared statement and no index. Prints the nanoseconds.
 */
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/base.h"

static sqlite3 *db;

static void must(int result, int wanted)
{
	if (result == wanted)
		return;
	fprintf(stderr, "sqlite: %s\n", sqlite3_errmsg(db));
	exit(EX_IOERR);
}

static void run(const char *sql)
{
	must(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

int main(int argc, char **argv)
{
	uint64_t fact[8] = { 0 }, count, batch, start;
	sqlite3_stmt *insert;

	if (argc != 4)
		return EX_USAGE;
	count = strtoull(argv[2], NULL, 10);
	batch = strtoull(argv[3], NULL, 10);
	must(sqlite3_open(argv[1], &db), SQLITE_OK);
	run("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE facts(fact BLOB)");
	must(sqlite3_prepare_v2(db, "INSERT INTO facts VALUES(?)", -1, &insert, NULL), SQLITE_OK);
	start = now_ns();
	while (fact[0] < count) {
		run("BEGIN");
		for (uint64_t i = 0; i < batch && fact[0] < count; i++, fact[0]++) {
			sqlite3_bind_blob(insert, 1, fact, sizeof(fact), SQLITE_STATIC);
			must(sqlite3_step(insert), SQLITE_DONE);
			sqlite3_reset(insert);
		}
		run("COMMIT");
	}
	printf("%" PRIu64 "\n", now_ns() - start);
}
