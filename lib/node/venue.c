// SPDX-License-Identifier: MIT
/* One way in for every node: ask whoever may be there, and else be the first, if we may. */
#include "node/venue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/path.h"
#include "base/ranks.h"
#include "job/hearsay.h"
#include "job/terms.h"
#include "node/abroad.h"
#include "node/node.h"
#include "node/venue_parts.h"

/* How long one round of asking may take: where somebody should be, and where all should be dead. */
#define ASK_NS (5 * SEC)
#define ASK_IN_CASE_NS (2 * SEC)
/* The pause between rounds grows with the time waited. */
#define PAUSE_MIN_NS (2 * MSEC)
#define PAUSE_MAX_NS (500 * MSEC)
#define QUIET_NS (3 * SEC)

static struct {
	const char *place; /* the folder with the bulletin, or NULL if --join gives an address */
	uint64_t began, launch;
	struct bulletin bulletin;
	uint64_t ended_before; /* the start of a cluster that was over when we came */
	enum admission answer;
	char *why; /* of the last failure to get in */
	bool inside, founder;
	struct origin origin;
} venue = { .answer = NOBODY_THERE };

static uint64_t waited(void)
{
	return now_ns() - venue.began;
}

void venue_pause(uint64_t ns)
{
	abroad_poll(&(struct pollfd){ 0 }, 1, ns);
	if (stop_draining())
		stop_allow();
}

static void excuse(char *why)
{
	free(venue.why);
	venue.why = why;
}

/* The first node's own rank can only come again by running the command anew. */
static bool is_our_launch(void)
{
	return venue.launch && venue.bulletin.origin.launch == venue.launch &&
	       venue.bulletin.origin.rank != ranks()->own;
}

/* All ranks get these options, and the first node has seen to them. */
static bool would_restart(void)
{
	return !node.opt.join && (node.opt.fresh || node.opt.redo.count) &&
	       (ranks()->all == 1 || venue.launch);
}

static void look_for_seeds(void)
{
	struct bulletin *bulletin = &venue.bulletin;
	struct address *found;
	const char *why;

	if (venue.place) {
		bulletin_read(venue.place, bulletin);
		if (!bulletin->nr_seeds)
			excuse(xformat("no node has left its address there"));
		if (!node.opt.join && is_our_launch()) {
			node.opt.fresh = false;
			node.opt.redo.count = 0;
		}
		return;
	}
	/* A machine that is starting may get its name only later. */
	why = address_resolve(node.opt.join, 0, &found, &bulletin->nr_seeds);
	bulletin->exit_status = -1;
	bulletin->nr_seeds = why ? 0 : MIN(bulletin->nr_seeds, BULLETIN_SEEDS_MAX);
	if (why) {
		excuse(xformat("%s", why));
		return;
	}
	memcpy(bulletin->seeds, found, bulletin->nr_seeds * sizeof(*found));
	free(found);
}

static int turned_away(void)
{
	return refuse(EX_DATAERR, "cannot join the cluster at %s: %s",
		      quoted(venue.place ? path_short(venue.place) : node.opt.join), venue.why);
}

static int ask(void)
{
	struct bulletin *bulletin = &venue.bulletin;
	bool found, expected = !venue.place || room_hold(venue.place) == HELD;
	uint64_t left = node.opt.join_wait_ns - MIN(waited(), node.opt.join_wait_ns);
	int status = door_find_secret(venue.place ?: node.opt.job, &found);
	char *why = NULL;

	if (!status && !found && (bulletin->nr_seeds || node.opt.secret))
		excuse(xformat(
			"there is no secret in %s; copy the cluster's there, or give --secret",
			door_secret_path()));
	if (status || !found || !bulletin->nr_seeds || would_restart())
		return status;
	status = door_open(bulletin->seeds, bulletin->nr_seeds);
	door_skip_own(bulletin->seeds, &bulletin->nr_seeds);
	if (!bulletin->nr_seeds)
		excuse(xformat("the only address is our own"));
	if (status || !bulletin->nr_seeds)
		return status;
	venue.answer = abroad_join(bulletin->seeds, bulletin->nr_seeds,
				   MIN(expected ? ASK_NS : ASK_IN_CASE_NS, left + SEC / 2), &why);
	if (venue.answer == ADMITTED) {
		venue.inside = true;
		return room_as_guest(node.opt.job ?: venue.place, &venue.origin);
	}
	excuse(why);
	/* An old bulletin's port may be a stranger's by now. */
	return venue.answer == TURNED_AWAY && expected ? turned_away() : 0;
}

/* To found it again would show its output twice. */
static void end_if_over(void)
{
	const struct bulletin *bulletin = &venue.bulletin;

	if (bulletin->exit_status < 0 ||
	    !(is_our_launch() || (node.opt.join && bulletin->origin.start != venue.ended_before)))
		return;
	_exit(refuse(bulletin->exit_status, "the job in %s ended before this node could join it",
		     quoted(path_short(venue.place))));
}

/* A port that is taken is found out before --fresh has dropped anything. */
static int prepare(void)
{
	bool has_secret;

	return door_find_secret(venue.place, &has_secret) ?: door_open(NULL, 0);
}

static int declare(void)
{
	venue.inside = venue.founder = true;
	venue.origin = (struct origin){ random_u64() | 1, venue.launch, ranks()->own };
	return charter_found(&venue.origin);
}

static int found(void)
{
	return prepare() ?: room_as_founder() ?: declare();
}

/* Whether a whole cluster has come, and perhaps gone, since we read the bulletin. */
static bool bulletin_has_changed(void)
{
	struct bulletin now;

	bulletin_read(venue.place, &now);
	return now.origin.start != venue.bulletin.origin.start ||
	       now.exit_status != venue.bulletin.exit_status;
}

static int try_founding(void)
{
	/* Nodes that are alive would have answered by now. */
	bool overdue = waited() >= MIN(node.opt.lease_ns, node.opt.join_wait_ns / 2), got;
	int status;

	if (would_restart() && ranks()->all == 1)
		return found();
	status = job_claim(venue.place, overdue, &got);
	if (got && bulletin_has_changed()) {
		job_detach(&node.job);
		return 0;
	}
	if (got)
		return found();
	if (status || !overdue || room_hold(venue.place) != LINGERING)
		return status;
	status = prepare() ?: room_as_stand_in(&got);
	return status || !got ? status : declare();
}

static int give_up(void)
{
	const char *where = quoted(venue.place ? path_short(venue.place) : node.opt.join);
	double seconds = (double)node.opt.join_wait_ns / SEC;

	if (venue.answer == TURNED_AWAY)
		return turned_away();
	if (!node.opt.join)
		return refuse(
			EX_DATAERR,
			"%s is in use by a job that could not be joined within %g s (%s); wait for it, stop it, or raise --join-wait",
			where, seconds,
			would_restart() ? "--fresh and --redo need it stopped" : venue.why);
	return refuse(
		EX_UNAVAILABLE,
		"no cluster answered at %s within %g s (%s); start it with --listen, or raise --join-wait",
		where, seconds, venue.bulletin.exit_status < 0 ? venue.why : "its job has ended");
}

static int get_in(void)
{
	bool quiet = ranks()->all == 1;

	for (bool first = true;; first = false) {
		int status;

		look_for_seeds();
		if (first && venue.bulletin.exit_status >= 0)
			venue.ended_before = venue.bulletin.origin.start;
		status = ask();
		if (status || venue.inside)
			return status;
		end_if_over();
		status = node.opt.join ? 0 : try_founding();
		if (status || venue.inside)
			return status;
		if (waited() >= node.opt.join_wait_ns)
			return give_up();
		if (quiet && waited() >= QUIET_NS) {
			quiet = false;
			say("still waiting to join (%s)", venue.why);
		}
		venue_pause(MIN(MAX(waited() / 8, PAUSE_MIN_NS), PAUSE_MAX_NS));
	}
}

/* Registered before life.c's handler, and so run after it: the agent has gone. */
static void at_exit(int status, void *unused)
{
	(void)unused;
	if (getpid() != node.driver)
		return;
	inputs_pause();
	bulletin_end(status == EX_TEMPFAIL ? -1 : status & UINT8_MAX);
	room_leave(venue.origin.start);
	inputs_resume();
}

static int open_venue(void)
{
	const char *join = node.opt.join;
	int status;

	venue.began = now_ns();
	venue.place = !join ? node.opt.job : *join == '/' ? join : NULL;
	job_watch(&node.opt);
	if (ranks()->launch)
		venue.launch = checksum(terms_own(), sizeof(struct terms), ranks()->launch) | 1;
	/* Without a folder there is nobody to ask, and nothing to wait for. */
	status = join || venue.place ? get_in() : found();
	if (status)
		return status;
	bulletin_begin(&venue.origin, venue_folder());
	on_exit(at_exit, NULL);
	venue_flush();
	abroad_ready();
	bulletin_step();
	if (venue.founder || (node.opt.listen && ranks()->all == 1))
		door_announce();
	return 0;
}

int venue_open(void)
{
	int status;

	inputs_pause();
	status = open_venue();
	inputs_resume();
	return status;
}

void venue_flush(void)
{
	job_look_around();
	hearsay_tell(abroad_share);
}

void venue_step(void)
{
	venue_flush();
	bulletin_step();
}

/* We may pass its teller's facts on, so the note must go before them too. */
int venue_note(const void *note, size_t size)
{
	int status = hearsay_take(note, size, 0);

	if (!status)
		hearsay_tell(abroad_share);
	return status;
}
