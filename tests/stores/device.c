// SPDX-License-Identifier: MIT
/* A store on a loop device. */
#include "placement/mounts.h"
#include "scene.h"

TEST(a_device_alone_is_enough_and_is_given_back)
{
	int fd;
	const char *device = loop_on("image", &fd);
	const char *spec = xformat("%s,domain=device", device);
	struct leaf_runs saved;

	CHECK_HAS(CHECK_EXIT(start_leaves("--store", spec), EX_IOERR)->err, "filch store init");
	CHECK_EXIT(filch("store", "init", device), 0);
	saved = killed_leaves(ARGV("a", device), STORE("a"), "--store", spec);
	shell("rm -r a/*");
	CHECK_EXIT(filch("check", JOB), 1);
	CHECK_HAS(CHECK_EXIT(filch("check", "--repair", JOB), 0)->out, "replicas     2\n");
	shell("rm -r a " JOB);
	CHECK_REUSES(&saved, "--store", spec);
	CHECK_EXIT(filch("clean", JOB), 0);
	CHECK(is_blank(device));
}
