/* SPDX-License-Identifier: MIT */
/* Both guests run the same test, and take their parts from the rig's variables. */
#ifndef TESTS_MODULE_ACTOR_H
#define TESTS_MODULE_ACTOR_H

#include "module/parts/device.h"

#define PORT 7000

static inline long rig_number(const char *name)
{
	return strtol(getenv(name) ?: "0", NULL, 10);
}

/* Cues are empty files that both guests and the host see. */
static inline void give_cue(const char *name)
{
	test_write(xformat("/shared/%s", name), "");
}

static inline bool has_cue(const char *name)
{
	return test_exists(xformat("/shared/%s", name));
}

static inline void await_cue(const char *name)
{
	while (!has_cue(name))
		usleep(20000);
}

#endif
