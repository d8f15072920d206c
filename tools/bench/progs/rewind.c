// SPDX-License-Identifier: MIT
/*
 * rewind N: heat's loop, whose worker dies shortly before its second save is due. It prints, in
 * seconds, the work lost, the longest time between saves, the period and the cost of a save.
 */
#include <filch.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/base.h"
#include "examples/heat.h"

#define BUDGET 0.01
/* What filch reckons that storing a byte costs the agent, on top of the worker's time. */
#define STORE_BYTE_SECONDS 0.5e-9
/* A call that takes this long has saved. */
#define SAVE_LEAST 0.01
#define SECONDS_MOST 120
#define STEPS_MAX (1 << 20)

/* In shared memory, which outlives the worker. */
static struct diary {
	double reached[STEPS_MAX];
	double first_save, last_save, longest_gap, saving;
	int saves;
	bool died;
} * diary;

static double seconds(void)
{
	return (double)now_ns() / SEC;
}

static double period(void)
{
	return fmax(1, diary->saving / diary->saves / BUDGET);
}

static void note_save(double began, double cost)
{
	if (!diary->saves++)
		diary->first_save = began;
	diary->longest_gap = fmax(diary->longest_gap, began - diary->last_save);
	diary->last_save = began;
	diary->saving += cost;
}

static bool time_to_die(void)
{
	if (!diary->saves)
		return seconds() > diary->reached[0] + SECONDS_MOST;
	return seconds() > diary->first_save + 0.95 * period();
}

/* The loss runs from when the restored step was first reached until now, when it is again. */
FILCH_TASK(double, cool, (long, side))
{
	struct plate *plate = plate_new(side);
	double lost;

	if (!plate)
		filch_fail("no memory for the plate");
	while (!diary->died) {
		double began = diary->reached[plate->step] = seconds();

		if (!plate->step)
			diary->last_save = began;
		filch_checkpoint(plate, plate_size(side));
		if (seconds() - began > SAVE_LEAST)
			note_save(began, seconds() - began + plate_size(side) * STORE_BYTE_SECONDS);
		plate_step(plate);
		if (time_to_die() || plate->step == STEPS_MAX) {
			diary->died = true;
			raise(SIGKILL);
		}
	}
	filch_checkpoint(plate, plate_size(side));
	lost = seconds() - diary->reached[plate->step];
	free(plate);
	return lost;
}

int main(int argc, char **argv)
{
	long side = number_argument(argc, argv, 3, HEAT_SIDE_MAX);
	double lost;

	diary = mmap(NULL, sizeof(*diary), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (diary == MAP_FAILED)
		err(EX_OSERR, "mmap");
	lost = filch_run(cool, side);
	if (!diary->saves)
		errx(EX_SOFTWARE, "no save was seen");
	printf("%f %f %f %f\n", lost, diary->longest_gap, period(), diary->saving / diary->saves);
}
