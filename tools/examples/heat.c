// SPDX-License-Identifier: MIT
/* heat N STEPS: one long task, which goes on from its last checkpoint after a crash. */
#include <filch.h>

#include "heat.h"

FILCH_TASK(void, cool, (struct heat, heat))
{
	struct plate *plate = plate_new(heat.side);

	if (!plate)
		filch_fail("no memory for a plate of %ld by %ld cells", heat.side, heat.side);
	while (plate->step < heat.steps) {
		/* After a crash, the first call brings back the plate, with its count of steps. */
		filch_checkpoint(plate, plate_size(heat.side));
		plate_step(plate);
		plate_report(plate, heat.steps);
	}
	free(plate);
}

int main(int argc, char **argv)
{
	filch_run(cool, heat_arguments(argc, argv));
}
