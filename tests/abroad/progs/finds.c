// SPDX-License-Identifier: MIT
/* A task on the lead hands main a blob that another node made, and that it has not read. */
#include "far.h"

FILCH_MINIMUM(cheapest, filch_blob);

FILCH_DECLARE(filch_blob, root, (int, finishes));

FILCH_TASK(int, finder, (filch_blob, blob), (int, finishes))
{
	arrive("finder");
	if (finishes)
		filch_finish(root, blob);
	return filch_offer(cheapest, 1, &blob);
}

FILCH_TASK(int, maker, (int, finishes))
{
	arrive("maker");
	return call_far(finder, filch_blob_from("found", 6), finishes);
}

FILCH_DEFINE(filch_blob, root, (int, finishes))
{
	call_far(maker, finishes);
	return (filch_blob){ 0 };
}

int main(int argc, char **argv)
{
	filch_blob blob = filch_run(root, mode_is("finish"));

	filch_solution(cheapest, &blob);
	mark("%s", (const char *)filch_blob_data(blob));
}
