// SPDX-License-Identifier: MIT
/* Tasks that each take so many megabytes. The first two try to hold theirs at the same time. */
#include <filch.h>
#include <sys/mman.h>

#include "harness/marks.h"

#define HOGS 5

FILCH_TASK(int, hog, (int, i), (size_t, megabytes))
{
	size_t size = megabytes << 20;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	expect(memory != MAP_FAILED);
	mark("hog");
	if (i == 1)
		flag_await("first is full");
	memset(memory, 1, size);
	if (i == 0 && flag_raise("first is full"))
		flag_await("second is full");
	if (i == 1)
		flag_raise("second is full");
	usleep(50000);
	munmap(memory, size);
	return i;
}

FILCH_TASK(int, herd, (size_t, megabytes))
{
	FILCH_FUTURE(hog) first = filch_spawn(hog, 0, megabytes), rest[HOGS];
	int sum = filch_call(hog, 1, megabytes);

	sum += filch_join(hog, first);
	for (int i = 2; i < HOGS; i++)
		rest[i] = filch_spawn(hog, i, megabytes);
	for (int i = 2; i < HOGS; i++)
		sum += filch_join(hog, rest[i]);
	return sum;
}

int main(int argc, char **argv)
{
	size_t megabytes = strtoul(argv[2], NULL, 10);

	printf("%d\n", mode_is("herd") ? filch_run(herd, megabytes) : filch_run(hog, 9, megabytes));
}
