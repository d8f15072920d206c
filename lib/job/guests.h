/* SPDX-License-Identifier: MIT */
/* JOB_GUESTS as a part of the job folder @dir. */
#ifndef JOB_GUESTS_H
#define JOB_GUESTS_H

#include "job/folder.h"

/* Returns false if it is no site, but some other folder of that name. Else counts its bytes. */
bool guests_survey(int dir, struct folder_survey *survey);

/* Remove it, if it is there, whichever job it is of. Returns 0 or -errno. */
int guests_remove(int dir);

#endif
