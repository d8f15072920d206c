// SPDX-License-Identifier: MIT
/*
 * The program of ../released.job, which has one fact of each kind. filch 0.1.0 ran it in
 * /tmp/fixture as `LUCK=777 filch run -w 2 --job released.job -- ./heritage`, and was killed while
 * climb() waited at its gate. Its tasks must keep their names and types.
 */
#include <filch.h>

#include "harness/marks.h"

#define WORK_US 50000

FILCH_MINIMUM(lowest, int);

FILCH_TASK(int, square, (int, n))
{
	mark("square");
	usleep(WORK_US);
	printf("square %d\n", n);
	return n * n;
}

FILCH_TASK(filch_blob, write_note)
{
	static const char text[] = "kept in a blob";

	mark("note");
	usleep(WORK_US);
	return filch_blob_from(text, sizeof(text));
}

FILCH_TASK(int, search)
{
	int solution = 1234;

	mark("search");
	usleep(WORK_US);
	return filch_offer(lowest, 42, &solution);
}

FILCH_TASK(int, climb)
{
	int step = 0;

	while (filch_checkpoint(&step, sizeof(step)), step < 6) {
		usleep(WORK_US);
		if (step == 3 && !flag_is_up("gate"))
			continue;
		mark("step %d", step);
		printf("step %d\n", step++);
	}
	return step;
}

FILCH_TASK(int, all)
{
	FILCH_FUTURE(square) squares[4];
	filch_blob note = filch_call(write_note);
	int sum = filch_call(search);

	for (int i = 0; i < 4; i++)
		squares[i] = filch_spawn(square, i);
	for (int i = 0; i < 4; i++)
		sum += filch_join(square, squares[i]);
	sum += filch_call(climb);
	puts(filch_blob_data(note));
	return sum;
}

int main(void)
{
	long luck = filch_once(strtol(getenv("LUCK") ?: "0", NULL, 10));
	int sum, solution = 0;

	sum = filch_run(all);
	filch_solution(lowest, &solution);
	printf("luck %ld, sum %d, best %.0f by %d\n", luck, sum, filch_best(lowest), solution);
}
