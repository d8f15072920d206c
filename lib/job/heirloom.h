/* SPDX-License-Identifier: MIT */
/* Finding the manifest of a job whose folder has lost it. */
#ifndef JOB_HEIRLOOM_H
#define JOB_HEIRLOOM_H

#include "job/depot.h"

/*
 * The newest manifest, to be released, of the job in @depots or in the stores that they name; and
 * in *@source where it is. NULL if that job is not for the folder at @home to go on with, or, if
 * @to_drop, to end.
 */
json_t *heirloom_find(struct depots *depots, const char *home, bool to_drop,
		      const struct depot **source);

#endif
