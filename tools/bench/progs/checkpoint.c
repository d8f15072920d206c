// SPDX-License-Identifier: MIT
/* The nanoseconds that a turn of an empty loop takes, with filch_checkpoint() and without. */
#include <filch.h>
#include <stdio.h>

#include "base/base.h"

#define TURNS 2000000000L

/* The barrier stands for a real body, across which the compiler keeps no load. */
#define TIME_LOOP(body)                                      \
	({                                                   \
		uint64_t start = now_ns();                   \
		for (long i = 0; i < TURNS; i++) {           \
			body;                                \
			__asm__ volatile("" : : : "memory"); \
		}                                            \
		(double)(now_ns() - start) / TURNS;          \
	})

FILCH_TASK(void, loops)
{
	long state = 0;

	printf("%f ", TIME_LOOP(filch_checkpoint(&state, sizeof(state))));
	printf("%f\n", TIME_LOOP());
}

int main(void)
{
	filch_run(loops);
}
