// SPDX-License-Identifier: MIT
/* Between two runs, main closes every low descriptor, and opens files that get their numbers. */
#include "far.h"

#define FILES 40

FILCH_TASK(int, speak, (int, value))
{
	flag_await("go");
	printf("run %d\n", value);
	return value;
}

int main(void)
{
	int files[FILES];
	struct stat st;

	filch_run(speak, 1);
	close_range(3, 899, 0);
	for (int i = 0; i < FILES; i++)
		files[i] = open(".", O_TMPFILE | O_RDWR, 0600);
	filch_run(speak, 2);
	for (int i = 0; i < FILES; i++)
		expect(!fstat(files[i], &st) && !st.st_size);
	mark("untouched");
}
