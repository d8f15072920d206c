// SPDX-License-Identifier: MIT
/* Gathers labelled blobs and prints a digest of them. The mode "serial" does so in plain C. */
#include "blobs/pattern.h"

#define PARTS 24
/* A part takes long enough for its blobs to be worth storing. The bulk does not, by far. */
#define PART_SIZE 50000
#define PART_MS 40
#define BULK_SIZE (32 * MB)

static void *fill(void *memory, size_t size, const char *what, int number)
{
	snprintf(pattern_fill(memory, size, number), size, "data of %s %d;", what, number);
	return memory;
}

static filch_blob labelled(size_t size, const char *what, int number)
{
	return filch_blob_seal(fill(filch_blob_alloc(size), size, what, number));
}

static unsigned long digest(unsigned long sum, const unsigned char *bytes, size_t size)
{
	while (size--)
		sum = sum * 1000003 + *bytes++;
	return sum;
}

FILCH_TASK(filch_blob, part, (filch_blob, input), (int, i))
{
	filch_blob inner;

	mark("part %d", i);
	labelled(100, "scratch", i);
	usleep(PART_MS * 1000);
	expect(pattern_is(input, 300, 9));
	inner = labelled(PART_SIZE, "part", i);
	return filch_blob_from(&inner, sizeof(inner));
}

FILCH_TASK(filch_blob, bulk)
{
	mark("bulk");
	return labelled(BULK_SIZE, "bulk", 0);
}

FILCH_TASK(filch_blob, gather, (bool, with_bulk))
{
	filch_blob input = pattern_blob(300, 9), all[PARTS];
	FILCH_FUTURE(part) futures[PARTS];

	if (with_bulk) {
		filch_blob blob = filch_call(bulk);

		expect(!strcmp(filch_blob_data(blob), "data of bulk 0;"));
	}
	for (int i = 0; i < PARTS; i++)
		futures[i] = filch_spawn(part, input, i);
	for (int i = PARTS; i--;)
		all[i] = *(const filch_blob *)filch_blob_data(filch_join(part, futures[i]));
	mark("gathered");
	while (flag_is_up(SLOW))
		usleep(1000);
	return filch_blob_from(all, sizeof(all));
}

int main(int argc, char **argv)
{
	static unsigned char space[PART_SIZE];
	const filch_blob *all = NULL;
	unsigned long sum = 0;

	if (!mode_is("serial"))
		all = filch_blob_data(filch_run(gather, mode_is("bulk")));
	for (int i = 0; i < PARTS; i++)
		sum = digest(sum, all ? filch_blob_data(all[i]) : fill(space, PART_SIZE, "part", i),
			     PART_SIZE);
	printf("%lx\n", sum);
}
