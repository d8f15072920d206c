// SPDX-License-Identifier: MIT
#include "examples/heat.h"

int main(int argc, char **argv)
{
	struct heat heat = heat_arguments(argc, argv);
	struct plate *plate = plate_new(heat.side);

	if (!plate)
		err(EXIT_FAILURE, "the plate");
	while (plate->step < heat.steps) {
		plate_step(plate);
		plate_report(plate, heat.steps);
	}
	free(plate);
}
