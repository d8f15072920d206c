// SPDX-License-Identifier: MIT
/* Print the kHz of this machine's time stamp counter, which is also an emulated guest's. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SPAN_US 100000
/* A reading that took longer was interrupted. */
#define READING_MOST_TICKS 200000

static unsigned long long read_both(double *ms)
{
	unsigned long long ticks;
	struct timespec now;

	do {
		ticks = __builtin_ia32_rdtsc();
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while (__builtin_ia32_rdtsc() - ticks > READING_MOST_TICKS);
	*ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
	return ticks;
}

int main(void)
{
	double from, to;
	unsigned long long ticks = read_both(&from);

	usleep(SPAN_US);
	ticks = read_both(&to) - ticks;
	printf("%.0f\n", (double)ticks / (to - from));
}
