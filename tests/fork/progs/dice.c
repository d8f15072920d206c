// SPDX-License-Identifier: MIT
/* dice rand|random|drand48: look-alike tasks that each draw a number, mark it and print it. */
#include <filch.h>

#include "harness/marks.h"

#define ROLLS 600

static long (*draw)(void);

static long by_rand(void)
{
	return rand();
}

static long by_drand48(void)
{
	return (long)(drand48() * 0x1p31);
}

FILCH_TASK(long, roll)
{
	/* Two draws make 62 bits, too many to repeat by chance. */
	long high = draw(), number = high << 31 | draw();

	mark("%ld", number);
	usleep(flag_is_up(SLOW) ? 200000 : 300);
	return number;
}

FILCH_TASK(void, roll_all)
{
	FILCH_FUTURE(roll) rolls[ROLLS];

	for (int i = 0; i < ROLLS; i++)
		rolls[i] = filch_spawn(roll);
	for (int i = 0; i < ROLLS; i++)
		printf("<%ld>\n", filch_join(roll, rolls[i]));
}

int main(int argc, char **argv)
{
	draw = mode_is("rand") ? by_rand : mode_is("random") ? random : by_drand48;
	srand(1);
	srand48(1);
	filch_run(roll_all);
}
