// SPDX-License-Identifier: MIT
/* The two guests search a tree together, once for each of the mishaps. */
#include "actor.h"
#include "module/mishaps.h"
#include "module/parts/search.h"

static const struct mishap *mishap;
static int guest;

/* Each guest has its own cue of each name, for each mishap. */
static char *cue_of(int whose, const char *name)
{
	return xformat(MISHAP_CUE, (int)(mishap - mishaps), whose, name);
}

static void meet(const char *name)
{
	give_cue(cue_of(guest, name));
	await_cue(cue_of(3 - guest, name));
}

/* The machine then stays down, so that no reset from its next boot can tell the peer. */
static void panic(struct search search)
{
	put("/proc/sys/kernel/panic", "0");
	search_await_work(search);
	put("/proc/sysrq-trigger", "c");
	FAIL("the guest is still up");
}

static void await_loss(struct search search, unsigned int losses)
{
	WAIT_LONG(search_said(search, SAID_LOST) > losses);
	give_cue(cue_of(guest, "lost"));
}

static bool was_fenced(struct search search, unsigned int fences)
{
	const struct fence_seen *seen = &search.beats->fence[fences];

	if (search.beats->fences == fences ||
	    search_said(search, "the kernel has fenced its workers") <= fences)
		return false;
	CHECK_EQ(seen->event.fence.killed, SEARCH_WORKERS);
	CHECK_EQ(seen->event.flags, mishap->kind == PAUSE ? FILCH_FENCE_EXPIRED : 0);
	give_cue(cue_of(guest, "fenced"));
	return true;
}

/* A cut makes two clusters of one. When they meet again, either may have to give way. */
static void await_reunion(struct search search, unsigned int fences)
{
	bool may_be_spared = mishap->kind == CUT || guest != mishap->victim;

	WAIT_LONG(was_fenced(search, fences) ||
		  (may_be_spared && has_cue(cue_of(3 - guest, "fenced"))));
	search_await_work(search);
	meet("reunited");
}

/* Only a lead shows output, and the host checks that there was one. */
static void finish(struct search search)
{
	struct node_stats stats;

	search.beats->hurry = true;
	if (CHECK_EXIT(search.node, 0)->out_size) {
		CHECK_STR(search.node->out, SEARCH_COUNT);
		give_cue(cue_of(guest, "counted"));
	}
	stats = node_stats(search.node);
	CHECK_GE(stats.borrowed + stats.lent, 1);
	search_check_fences(search);
}

static void play(void)
{
	unsigned int losses, fences;
	struct search search;

	meet("up");
	search = search_in_pair(guest, mishap->first, PORT + (int)(mishap - mishaps),
				mishap->kind == PANIC ? "1h" : xformat("%d", MISHAP_LEASE_S));
	search_await_work(search);
	meet("working");
	losses = search_said(search, SAID_LOST);
	fences = search.beats->fences;
	search_await_work(search);
	meet("ready");

	if (mishap->kind == PANIC && guest == mishap->victim)
		panic(search);
	if (mishap->kind == CUT || guest != mishap->victim)
		await_loss(search, losses);
	if (mishap->kind != PANIC)
		await_reunion(search, fences);
	finish(search);
}

/* After a panic, the next boot goes on with the next mishap. */
TEST_LIMIT(searches, 800)
{
	guest = (int)rig_number("VM_GUEST");
	for (mishap = mishaps; mishap < mishaps + ARRAY_SIZE(mishaps); mishap++)
		if (!has_cue(cue_of(guest, "ready")))
			play();
}
