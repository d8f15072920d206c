// SPDX-License-Identifier: MIT
/* Makes COUNT blobs of a megabyte. The mode says who does, and how long each is needed. */
#include "blobs/pattern.h"

#define COUNT 128

static void make_and_release(void)
{
	for (unsigned int i = 0; i < COUNT; i++) {
		filch_blob blob = pattern_blob(MB, i);

		expect(pattern_is(blob, MB, i));
		filch_blob_release(blob);
	}
}

FILCH_TASK(void, releasing)
{
	make_and_release();
}

FILCH_TASK(void, scratch, (unsigned int, i))
{
	expect(pattern_is(pattern_blob(MB, i), MB, i));
	memset(filch_blob_alloc(MB), 1, MB);
}

FILCH_TASK(void, returning)
{
	for (unsigned int i = 0; i < COUNT; i++)
		filch_call(scratch, i);
}

FILCH_TASK(filch_blob, make, (unsigned int, i))
{
	return pattern_blob(MB, i);
}

FILCH_TASK(filch_blob, find, (unsigned int, i))
{
	filch_finish(find, pattern_blob(MB, i));
}

FILCH_TASK(void, consuming)
{
	for (unsigned int i = 0; i < COUNT; i += 2) {
		FILCH_FUTURE(make) future = filch_spawn(make, i);
		filch_blob odd = filch_call(make, i + 1), even = filch_join(make, future);

		expect(pattern_is(even, MB, i) && pattern_is(odd, MB, i + 1));
		filch_blob_release(even);
		filch_blob_release(odd);
	}
}

FILCH_TASK(filch_blob, keeping)
{
	FILCH_FUTURE(make) futures[COUNT / 2];
	filch_blob all[COUNT / 2];

	for (unsigned int i = 0; i < COUNT / 2; i++)
		futures[i] = filch_spawn(make, i);
	for (unsigned int i = 0; i < COUNT / 2; i++)
		all[i] = filch_join(make, futures[i]);
	/* Larger than all of the memory for blobs. */
	expect(pattern_is(pattern_blob(24 * MB, 7), 24 * MB, 7));
	return filch_blob_from(all, sizeof(all));
}

int main(int argc, char **argv)
{
	if (mode_is("main")) {
		make_and_release();
	} else if (mode_is("releasing")) {
		filch_run(releasing);
	} else if (mode_is("returning")) {
		filch_run(returning);
	} else if (mode_is("consuming")) {
		filch_run(consuming);
	} else if (mode_is("runs")) {
		for (unsigned int i = 0; i < COUNT; i++)
			filch_blob_release(filch_run(make, i));
	} else if (mode_is("finishes")) {
		for (unsigned int i = 0; i < COUNT / 4; i++) {
			filch_blob blob = filch_run(find, i);

			expect(pattern_is(blob, MB, i));
			filch_blob_release(blob);
		}
	} else {
		const filch_blob *all = filch_blob_data(filch_run(keeping));

		for (unsigned int i = 0; i < COUNT / 2; i++)
			expect(pattern_is(all[i], MB, i));
	}
	puts("ok");
}
