/* SPDX-License-Identifier: MIT */
/* The host's side of a test whose guests run actors/. */
#ifndef TESTS_MODULE_HOST_H
#define TESTS_MODULE_HOST_H

#include <string.h>
#include <unistd.h>

#include "harness.h"

#define RIG(...) prog_start(in_source("tools/vm/vm.sh"), "-b", built("."), "-d", "vm", __VA_ARGS__)
#define ACTOR built("tests/module/actors/actor")

static inline void control(const char *guest, const char *action)
{
	CHECK_EXIT(prog_run(in_source("tools/vm/control.sh"), "vm", guest, action), 0);
}

static inline void await_cue(struct prog *rig, const char *name)
{
	char *path = xformat("vm/shared/%s", name);

	while (!test_exists(path)) {
		if (prog_ended(rig) || strstr(prog_peek(rig)->out, "not ok"))
			FAIL("%s never came:\n%s", name, prog_peek(rig)->out);
		usleep(20000);
	}
}

static inline void check_passed(struct prog *rig)
{
	CHECK_LACKS(prog_wait(rig)->out, "not ok");
	CHECK_EXIT(rig, 0);
	CHECK_HAS(rig->out, "1: ok 1");
	CHECK_HAS(rig->out, "2: ok 1");
}

#endif
