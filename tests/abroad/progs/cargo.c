// SPDX-License-Identifier: MIT
/* Blobs that go to other nodes and come back. */
#include "far.h"

#define SIZE (3 << 20)
#define SHELVES 8

static filch_blob filled(size_t size, int byte)
{
	return filch_blob_seal(memset(filch_blob_alloc(size), byte, size));
}

static long total(filch_blob blob)
{
	const unsigned char *bytes = filch_blob_data(blob);
	long sum = 0;

	for (size_t i = 0; i < filch_blob_size(blob); i++)
		sum += bytes[i];
	return sum;
}

/* Reads one of many, and returns a new blob, an empty one and one that it has not read. */
FILCH_TASK(filch_blob, second, (filch_blob, table))
{
	const filch_blob *shelves = filch_blob_data(table);
	filch_blob made[] = { filled(SIZE, 20 + (int)(total(shelves[2]) / SIZE)), filled(0, 0),
			      shelves[5] };

	arrive("second");
	return filch_blob_from(made, sizeof(made));
}

/* Passes on what it has never read. */
FILCH_TASK(filch_blob, first, (filch_blob, table))
{
	arrive("first");
	return call_far(second, table);
}

FILCH_TASK(filch_blob, relay, (int, hops))
{
	filch_blob shelves[SHELVES], table;

	for (int i = 0; i < SHELVES; i++)
		shelves[i] = filled(SIZE, i);
	table = filch_blob_from(shelves, sizeof(shelves));
	if (hops == 1)
		return call_far(second, table);
	FILCH_FUTURE(first) far = filch_spawn(first, table);
	flag_await("second");
	return filch_join(first, far);
}

FILCH_TASK(long, reader, (filch_blob, blob))
{
	arrive("reader");
	return total(blob);
}

FILCH_TASK(long, stale, (int, unused))
{
	filch_blob blob = filled(100, unused);

	blob.filch__id[0]++;
	return call_far(reader, blob);
}

FILCH_TASK(filch_blob, forger, (int, unused))
{
	filch_blob blob = filled(100, unused);

	arrive("forger");
	blob.filch__id[0]++;
	return blob;
}

FILCH_TASK(filch_blob, forged, (int, unused))
{
	return call_far(forger, unused);
}

int main(int argc, char **argv)
{
	const filch_blob *made;

	if (mode_is("stale"))
		return (int)filch_run(stale, 0);
	if (mode_is("forged"))
		return printf("%zu\n", filch_blob_size(filch_run(forged, 0))) < 0;
	made = filch_blob_data(filch_run(relay, mode_is("far") ? 2 : 1));
	mark("%ld %zu %ld", total(made[0]) / SIZE, filch_blob_size(made[1]), total(made[2]) / SIZE);
}
