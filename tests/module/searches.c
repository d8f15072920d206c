// SPDX-License-Identifier: MIT
/* Two guests run UTS, and each of mishaps.h befalls them. See actors/searches.c. */
#include <stdio.h>

#include "host.h"
#include "mishaps.h"

static char *cue_of(const struct mishap *mishap, int guest, const char *name)
{
	return xformat(MISHAP_CUE, (int)(mishap - mishaps), guest, name);
}

static void befall(struct prog *rig, const struct mishap *mishap)
{
	const char *victim = xformat("%d", mishap->victim);

	await_cue(rig, cue_of(mishap, 1, "ready"));
	await_cue(rig, cue_of(mishap, 2, "ready"));
	if (mishap->kind == PAUSE) {
		control(victim, "pause");
		sleep(MISHAP_LEASE_S);
	} else if (mishap->kind == CUT) {
		control(victim, "cut");
		await_cue(rig, cue_of(mishap, mishap->victim, "lost"));
	}
	await_cue(rig, cue_of(mishap, 3 - mishap->victim, "lost"));
	control(victim, mishap->kind == PAUSE ? "continue" :
			mishap->kind == CUT   ? "mend" :
						"reset");
}

static bool counted(const struct mishap *mishap, int guest)
{
	return test_exists(xformat("vm/shared/%s", cue_of(mishap, guest, "counted")));
}

TEST_LIMIT(the_count_is_right_after_a_pause_a_cut_or_a_panic, 850)
{
	struct prog *rig = RIG("-n2", "-t800", ACTOR, "searches");

	for (size_t i = 0; i < ARRAY_SIZE(mishaps); i++) {
		printf("mishap %zu, at %.0f s\n", i, (double)(now_ns() - rig->started) / SEC);
		befall(rig, &mishaps[i]);
	}
	check_passed(rig);
	for (size_t i = 0; i < ARRAY_SIZE(mishaps); i++)
		CHECK(counted(&mishaps[i], 1) || counted(&mishaps[i], 2));
}
