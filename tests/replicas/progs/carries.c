// SPDX-License-Identifier: MIT
/* A task makes a blob of the first byte of a file that main never opens, and SLOW holds the end. */
#include <filch.h>

#include "harness/marks.h"

#define SIZE 3000000

FILCH_TASK(filch_blob, make)
{
	FILE *seed = fopen("seed", "r");
	char *bytes = filch_blob_alloc(SIZE);

	expect(seed);
	memset(bytes, fgetc(seed), SIZE);
	fclose(seed);
	usleep(500000);
	mark("made");
	return filch_blob_seal(bytes);
}

FILCH_TASK(char, last)
{
	flag_await("go");
	filch_blob blob = filch_call(make);

	while (flag_is_up(SLOW))
		usleep(10000);
	return ((const char *)filch_blob_data(blob))[SIZE - 1];
}

int main(void)
{
	printf("%c\n", filch_run(last));
}
