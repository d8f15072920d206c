// SPDX-License-Identifier: MIT
/* Two boots of one guest. The job folder is in memory, so only the pool outlasts the reset. */
#include "guest.h"

static struct prog *start(void)
{
	const char *pool = nvdimm();

	CHECK(!mkdir("/tmp/reset", 0755) && !chdir("/tmp/reset"));
	if (rig_number("VM_BOOT") == 1)
		flag_raise(SLOW);
	return start_leaves("--pool", pool);
}

TEST_LIMIT(work_until_the_reset, 300)
{
	start();
	AWAIT(leaf_runs().ends >= 100);
	test_write("/shared/marks", test_read(MARKS, NULL));
	await_marks(100);
	give_cue("ready-for-reset");
	pause();
}

TEST_LIMIT(resume_from_the_pool, 300)
{
	struct prog *job = finish_leaves(start());
	const char *before = test_read("/shared/marks", NULL);
	struct leaf_runs now = leaf_runs();
	unsigned int ended = 0, redone = 0;

	for (int i = 0; i < LEAVES; i++) {
		bool had_ended = test_count(before, xformat("<end %d>", i));

		ended += had_ended;
		redone += had_ended && now.started[i];
	}
	printf("%u of %u leaves ran again\n", redone, ended);
	/* A leaf that no tick falls in is not saved, and a busy host delays ticks. */
	CHECK_LE(redone, ended / 2);
	CHECK_GE(stats_of(job).reused, ended / 2);
}
