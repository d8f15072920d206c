// SPDX-License-Identifier: MIT
/* meet sleep|spin N: N tasks that each wait for all the others, so each needs its own worker. */
#include <filch.h>
#include <sys/mman.h>

#include "harness/marks.h"

static volatile char *arrived;
static bool spinning;

FILCH_TASK(void, guest, (int, number), (int, guests))
{
	mark("guest");
	arrived[number] = 1;
	for (int other = 0; other < guests; other++)
		while (!arrived[other])
			if (!spinning)
				usleep(1000);
}

/* The thieves are asleep by the time of the spawns, and the owner never gets to a join. */
FILCH_TASK(void, host, (int, guests))
{
	usleep(50000);
	for (int i = 1; i < guests; i++)
		(void)filch_spawn(guest, i, guests);
	filch_call(guest, 0, guests);
}

int main(int argc, char **argv)
{
	expect(argc == 3);
	arrived = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	spinning = mode_is("spin");
	filch_run(host, (int)strtol(argv[2], NULL, 10));
	puts("met");
}
