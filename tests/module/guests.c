// SPDX-License-Identifier: MIT
/* What takes two guests or the host's hand, and the rig's own verdicts. See actors/. */
#include "host.h"

/* A little longer than the actors' lease. */
#define OUTAGE_US 3500000

TEST_LIMIT(one_gasp_for_each_peer_on_a_panic_or_reboot, 400)
{
	check_passed(RIG("-n2", "-r", ACTOR, "gasps"));
	CHECK_STR(test_read("vm/shared/heard", NULL), "panic from ::ffff:10.0.0.2 port 7001\n"
						      "panic from fd00::2 port 7001\n"
						      "reboot from ::ffff:10.0.0.2 port 7001\n"
						      "reboot from fd00::2 port 7001\n");
}

TEST_LIMIT(a_guest_that_is_paused_or_cut_off_is_fenced, 400)
{
	struct prog *rig = RIG("-n2", ACTOR, "outages");

	/* A frozen guest's clock stands still, so its lease holds. */
	await_cue(rig, "ready-for-pause");
	control("2", "freeze");
	usleep(OUTAGE_US);
	control("2", "continue");
	usleep(300000);

	test_write("vm/shared/pause", "");
	control("2", "pause");
	usleep(OUTAGE_US);
	control("2", "continue");

	await_cue(rig, "ready-for-cut");
	test_write("vm/shared/cut", "");
	control("2", "cut");
	await_cue(rig, "fenced-by-cut");
	control("2", "mend");

	await_cue(rig, "ready-for-reset");
	control("2", "reset");
	check_passed(rig);
}

TEST_LIMIT(the_rig_passes_on_words_output_and_status, 200)
{
	struct prog *rig = RIG("sh", "-c", "printf '[%s]' \"$@\"; echo aside >&2; exit 3", "sh",
			       "two words", "", "$'\n");

	CHECK_STR(CHECK_EXIT(rig, 3)->out, "[two words][][$'\n]");
	CHECK_HAS(rig->err, "aside\n");
}

TEST_LIMIT(the_rig_fails_a_kernel_that_warns, 200)
{
	struct prog *rig = RIG("sh", "-c", "echo '<4>WARNING: only a drill' >/dev/kmsg");

	CHECK_HAS(CHECK_EXIT(rig, 123)->err, "only a drill");
}
