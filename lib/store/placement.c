// SPDX-License-Identifier: MIT
#include "store/placement.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "store/quality.h"

#define NOBODY SIZE_MAX
/* Above the rounding error of eight factors, and below any difference that a user means. */
#define TOLERANCE 1e-12
/* Choices in a row that must ask for an unforced move. Each such move doubles it. */
#define PATIENCE 3u
#define DOUBLINGS_MAX 20u

struct field {
	const struct candidate *stores;
	size_t count;
	double wanted; /* the chance of loss that was asked for */
	double goal;   /* the same, or the least possible if that is more */
	size_t ousted; /* a store that is treated as if it held nothing */
};

/* The first `counted` are independent of each other; the rest are extras. */
struct team {
	unsigned int count, counted;
	size_t member[REPLICAS_MAX];
};

typedef bool order_fn(const struct field *field, size_t a, size_t b);
typedef bool filter_fn(const struct field *field, const struct team *team, size_t at);

/* 1 - @chance as the decimal number that was meant: in doubles 1 - 0.9 is less than 0.1. */
static double opposite(double chance)
{
	return round((1 - chance) * 1e15) / 1e15;
}

static bool within(double loss, double limit)
{
	return loss <= limit * (1 + TOLERANCE);
}

/* The chance to lose all of the first @count members, were they independent. */
static double loss_of(const struct field *field, const struct team *team, unsigned int count)
{
	double loss = 1;

	for (unsigned int i = 0; i < count; i++)
		loss *= opposite(field->stores[team->member[i]].p);
	return loss;
}

static bool has(const struct team *team, size_t at)
{
	for (unsigned int i = 0; i < team->count; i++)
		if (team->member[i] == at)
			return true;
	return false;
}

static struct team with(struct team team, size_t at)
{
	team.member[team.count++] = at;
	return team;
}

static struct team without(struct team team, unsigned int place)
{
	for (team.count--; place < team.count; place++)
		team.member[place] = team.member[place + 1];
	return team;
}

static bool shares_domain(const struct field *field, const struct team *team, size_t at)
{
	for (unsigned int i = 0; i < team->count; i++)
		if (field->stores[team->member[i]].domain == field->stores[at].domain)
			return true;
	return false;
}

static bool shares_node(const struct field *field, const struct team *team, size_t at)
{
	for (unsigned int i = 0; i < team->count; i++)
		if (field->stores[at].node &&
		    field->stores[team->member[i]].node == field->stores[at].node)
			return true;
	return false;
}

static bool is_independent(const struct field *field, const struct team *team, size_t at)
{
	return !shares_domain(field, team, at) && !shares_node(field, team, at);
}

/* It would survive some fault that takes the whole team. */
static bool adds_something(const struct field *field, const struct team *team, size_t at)
{
	return !shares_domain(field, team, at) ||
	       (field->stores[at].node && !shares_node(field, team, at));
}

static enum holding claim(const struct field *field, size_t at)
{
	return at == field->ousted ? HOLDS_NOTHING : field->stores[at].holds;
}

static bool by_p(const struct field *field, size_t a, size_t b)
{
	return field->stores[a].p > field->stores[b].p;
}

static bool holders_by_p(const struct field *field, size_t a, size_t b)
{
	bool a_holds = claim(field, a) >= HOLDS_PART, b_holds = claim(field, b) >= HOLDS_PART;

	return a_holds != b_holds ? a_holds : by_p(field, a, b);
}

static bool ranks_above(const struct field *field, size_t a, size_t b, double lead)
{
	if (claim(field, a) != claim(field, b))
		return claim(field, a) > claim(field, b);
	if (fabs(lead) > TOLERANCE)
		return lead > 0;
	if (field->stores[a].closeness != field->stores[b].closeness)
		return field->stores[a].closeness > field->stores[b].closeness;
	return by_p(field, a, b);
}

static bool as_primary(const struct field *field, size_t a, size_t b)
{
	return ranks_above(field, a, b, field->stores[a].quality - field->stores[b].quality);
}

static bool as_shadow(const struct field *field, size_t a, size_t b)
{
	double lead = quality_as_shadow(&field->stores[a]) - quality_as_shadow(&field->stores[b]);

	return ranks_above(field, a, b, lead);
}

/* Add the first in @order of those that @fits lets in. Returns whether there was one, and room. */
static bool recruit(const struct field *field, struct team *team, order_fn *order, filter_fn *fits)
{
	size_t best = NOBODY;

	for (size_t i = 0; i < field->count && team->count < REPLICAS_MAX; i++)
		if (field->stores[i].up && (best == NOBODY || order(field, i, best)) &&
		    fits(field, team, i))
			best = i;
	if (best != NOBODY)
		*team = with(*team, best);
	return best != NOBODY;
}

/* The loss of @team once it has been filled in @order, or has got within @enough. */
static double filled(const struct field *field, struct team team, order_fn *order, double enough)
{
	double loss;

	do
		loss = loss_of(field, &team, team.count);
	while (!within(loss, enough) && recruit(field, &team, order, is_independent));
	return loss;
}

/*
 * Filling by p is the best possible unless a domain spans nodes that have other domains too.
 * The second order makes sure that, even then, replicas that suffice are seen to.
 */
static double outlook(const struct field *field, struct team team, double enough)
{
	double loss = filled(field, team, by_p, enough);

	return within(loss, enough) ? loss : fmin(loss, filled(field, team, holders_by_p, enough));
}

static double least_loss(const struct field *field, double enough)
{
	double least = 1;

	for (size_t i = 0; i < field->count && !within(least, enough); i++)
		if (field->stores[i].up)
			least = fmin(least, outlook(field, with((struct team){ 0 }, i), enough));
	return least;
}

/* A cheap, idle store must not take a domain or a place that the goal needs for a safer one. */
static bool keeps_goal(const struct field *field, const struct team *team, size_t at)
{
	return is_independent(field, team, at) &&
	       within(outlook(field, with(*team, at), field->goal), field->goal);
}

/* A safe store that came late can make an earlier shadow needless. */
static void prune(const struct field *field, struct team *team)
{
	for (unsigned int place = team->count; place-- > 1;) {
		struct team fewer = without(*team, place);

		if (within(loss_of(field, &fewer, fewer.count), field->goal))
			*team = fewer;
	}
}

static struct team assemble(struct field field, size_t ousted)
{
	struct team team = { 0 };

	field.ousted = ousted;
	field.goal = fmax(field.wanted, least_loss(&field, field.wanted));
	recruit(&field, &team, as_primary, keeps_goal);
	while (!within(loss_of(&field, &team, team.count), field.goal))
		if (!recruit(&field, &team, as_shadow, keeps_goal))
			break;
	prune(&field, &team);
	team.counted = team.count;
	while (!within(loss_of(&field, &team, team.count), field.wanted))
		if (!recruit(&field, &team, as_shadow, adds_something))
			break;
	return team;
}

/* Whether in @other the role of member @place of @team has gone to a store that outclasses it. */
static bool is_outclassed(const struct field *field, const struct team *team, unsigned int place,
			  const struct team *other)
{
	size_t old = team->member[place];

	for (unsigned int i = 0; i < other->count; i++) {
		size_t heir = other->member[i];
		bool succeeds = (!place && !i) || (!has(other, old) && !has(team, heir));

		if (succeeds && quality_outclasses(&field->stores[heir], &field->stores[old]))
			return true;
	}
	return false;
}

static bool has_rival(const struct field *field, size_t at)
{
	for (size_t i = 0; i < field->count; i++)
		if (field->stores[i].up &&
		    quality_outclasses(&field->stores[i], &field->stores[at]))
			return true;
	return false;
}

/* Finds a team that is better for doing without one holder's claim. */
static bool find_move(const struct field *field, const struct team *team, struct team *moved)
{
	for (unsigned int place = 0; place < team->count; place++) {
		size_t at = team->member[place];

		if (field->stores[at].holds < HOLDS_PART || !has_rival(field, at))
			continue;
		*moved = assemble(*field, at);
		if (is_outclassed(field, team, place, moved))
			return true;
	}
	return false;
}

/* Our own writes load whichever store has them. The doubling ends the chase that this invites. */
static void consider_moving(struct placement *placement, const struct field *field,
			    struct team *team)
{
	struct team moved;

	placement->doubts = find_move(field, team, &moved) ? placement->doubts + 1 : 0;
	if (!placement->doubts ||
	    placement->doubts < PATIENCE << MIN(placement->moves, DOUBLINGS_MAX))
		return;
	*team = moved;
	placement->doubts = 0;
	placement->moves++;
}

static enum placement_reason why_placed(const struct team *team, unsigned int place,
					enum holding holds)
{
	if (place >= team->counted)
		return PLACED_EXTRA;
	if (place)
		return holds == HOLDS_SHADOW || holds == HOLDS_PART ? PLACED_KEPT : PLACED_NEEDED;
	if (holds == HOLDS_PRIMARY)
		return PLACED_KEPT;
	return holds == HOLDS_NOTHING ? PLACED_BEST : PLACED_PROMOTED;
}

static enum placement_reason why_unplaced(const struct field *field, const struct team *team,
					  size_t at, bool reached)
{
	if (!field->stores[at].up)
		return UNPLACED_DOWN;
	if (shares_domain(field, team, at))
		return UNPLACED_DOMAIN;
	if (shares_node(field, team, at))
		return UNPLACED_NODE;
	return reached ? UNPLACED_SPARE : UNPLACED_LIMIT;
}

void placement_choose(struct placement *placement, double wanted, struct candidate *stores,
		      size_t count)
{
	struct field field = { stores, count, .wanted = opposite(wanted), .ousted = NOBODY };
	struct team team;
	double loss;

	quality_rate(stores, count);
	team = assemble(field, NOBODY);
	consider_moving(placement, &field, &team);

	loss = loss_of(&field, &team, team.counted);
	placement->count = team.count;
	placement->reached = team.count && within(loss, field.wanted);
	placement->reliability = placement->reached ? fmax(opposite(loss), wanted) : opposite(loss);
	for (size_t i = 0; i < count; i++)
		stores[i].reason = why_unplaced(&field, &team, i, placement->reached);
	for (unsigned int place = 0; place < team.count; place++) {
		struct candidate *store = &stores[team.member[place]];

		placement->replica[place] = team.member[place];
		store->reason = why_placed(&team, place, store->holds);
	}
}

double placement_held(const struct candidate *stores, size_t count)
{
	struct candidate *whole = xmemdup(stores, count * sizeof(*stores));
	struct field field = { whole, count, .ousted = NOBODY };
	double loss;

	for (size_t i = 0; i < count; i++)
		whole[i].up &= whole[i].holds != HOLDS_NOTHING && whole[i].holds != HOLDS_PART;
	loss = least_loss(&field, 0);
	free(whole);
	return opposite(loss);
}
