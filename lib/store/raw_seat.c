// SPDX-License-Identifier: MIT
#include "store/raw_seat.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#define FOUND 1
#define LABEL_ATTEMPTS 16

void back_off(unsigned int attempt)
{
	usleep((useconds_t)(random_u64() % (500U << MIN(attempt, 8))));
}

static bool is_ours(const struct raw *raw, const struct seat_view *seat)
{
	return seat->has_deed && seat->deed.host.machine == raw->volume.host.machine;
}

/* Whether, without a holder of the seat's locks here, no write of its last writer can land. */
static bool locks_tell(const struct raw *raw, const struct seat_view *seat)
{
	const struct host *then = &seat->deed.host, *now = &raw->volume.host;

	return is_ours(raw, seat) && (then->boot != now->boot || then->inode == now->inode);
}

enum writer_fate seat_fate(struct raw *raw, const struct seat_view *seat)
{
	if (seat->deed.released)
		return WRITER_GONE;
	if (!locks_tell(raw, seat))
		return WRITER_UNKNOWN;
	return raw->volume.ops->is_locked(&raw->volume, LIVE_LOCK(seat->index)) ? WRITER_LIVE :
										  WRITER_GONE;
}

/*
 * Lock the seat that was @seen if it is @fit, which is asked again under the lock. Returns FOUND,
 * with what it holds in @seat; 0; or -errno.
 */
static int lock_if(struct raw *raw, const struct seat_view *seen, struct seat_view *seat,
		   bool (*fit)(const struct raw *raw, const struct seat_view *seat))
{
	int err;

	if (!fit(raw, seen) || !raw->volume.ops->lock(&raw->volume, SEAT_LOCK(seen->index)))
		return 0;
	err = raw_read_seat(raw, seen->index, seat);
	if (!err && fit(raw, seat))
		return FOUND;
	raw->volume.ops->unlock(&raw->volume, SEAT_LOCK(seen->index));
	return err;
}

static bool is_unburied(const struct raw *raw, const struct seat_view *seat)
{
	return locks_tell(raw, seat) && !seat->deed.released;
}

static int bury(const struct seat_view *seen, void *arg)
{
	struct raw *raw = arg;
	struct seat_view seat;
	int err = lock_if(raw, seen, &seat, is_unburied);

	if (err != FOUND)
		return err;
	seat.deed.released = true;
	err = raw_write_deed(raw, seat.index, &seat.deed, false);
	raw->volume.ops->unlock(&raw->volume, SEAT_LOCK(seat.index));
	return err;
}

int seats_bury(struct raw *raw)
{
	return raw_visit(raw, bury, raw);
}

static bool claims_site(const struct seat_view *seat)
{
	return seat->deed.area && seat->tomb != TOMB_FREED;
}

static int find_owner(const struct seat_view *seat, void *key)
{
	*(uint64_t *)key = seat->deed.key;
	return claims_site(seat) ? FOUND : 0;
}

int seats_owner(struct raw *raw, uint64_t *key)
{
	int err = raw_visit(raw, find_owner, key);

	if (err == FOUND)
		return 0;
	*key = 0;
	return err ?: -ENODATA;
}

static int find_rival(const struct seat_view *seat, void *key)
{
	return claims_site(seat) && seat->deed.key != *(const uint64_t *)key ? -EKEYREJECTED : 0;
}

static bool is_vacant(const struct raw *raw, const struct seat_view *seat)
{
	return is_ours(raw, seat) && seat->deed.released && (seat->tomb || !seat->deed.area);
}

static int reuse_seat(const struct seat_view *seen, void *arg)
{
	struct tenant *tenant = arg;
	struct seat_view seat;
	int err = lock_if(&tenant->raw, seen, &seat, is_vacant);

	if (err == FOUND) {
		tenant->seat = seat.index;
		tenant->deed.sequence = seat.deed.sequence;
	}
	return err;
}

/*
 * Lamport's splitter: at most one caller ever wins, and perhaps none. A loser's write may land at
 * any time, so these two sectors serve this one contest, and the seat stays the winning host's.
 */
static int contest(struct raw *raw, unsigned int seat)
{
	uint64_t me = random_u64() | 1, door, caller;
	int err = raw_write_word(raw, seat, SEAT_CALLER, me) ?:
			  raw_read_word(raw, seat, SEAT_DOOR, &door);

	if (err || door)
		return err;
	err = raw_write_word(raw, seat, SEAT_DOOR, 1) ?:
		      raw_read_word(raw, seat, SEAT_CALLER, &caller);
	return err || caller != me ? err : FOUND;
}

static int try_seat(struct raw *raw, unsigned int index, bool *shut)
{
	struct seat_view seat;
	int err = raw_read_seat(raw, index, &seat);

	if (err)
		return err;
	*shut |= seat.door_shut;
	if (seat.door_shut || !raw->volume.ops->lock(&raw->volume, SEAT_LOCK(index)))
		return 0;
	err = contest(raw, index);
	*shut |= !err;
	if (err != FOUND)
		raw->volume.ops->unlock(&raw->volume, SEAT_LOCK(index));
	return err;
}

/* Readers stop at a row without a shut door, so nobody may pass one. */
static int win_seat(struct tenant *tenant)
{
	for (unsigned int first = 0; first < tenant->raw.label.nr_seats;) {
		unsigned int start = (unsigned int)(random_u64() % ROW);
		bool shut = false;

		for (unsigned int i = 0; i < ROW; i++) {
			int err;

			tenant->seat = first + (start + i) % ROW;
			err = try_seat(&tenant->raw, tenant->seat, &shut);
			if (err)
				return err;
		}
		if (shut)
			first += ROW;
		else
			back_off(0);
	}
	return -EUSERS;
}

int tenant_publish(struct tenant *tenant)
{
	int err = raw_check_label(&tenant->raw) ?:
			  raw_write_deed(&tenant->raw, tenant->seat, &tenant->deed, false);

	tenant->unpublished = err;
	return err;
}

/* Each job writes its key, and then looks for another's: of two, at least one sees the other. */
static int claim_site(struct tenant *tenant, uint64_t key, uint64_t id)
{
	for (unsigned int attempt = 0; attempt < LABEL_ATTEMPTS; attempt++) {
		int err;

		tenant->deed.key = key;
		tenant->deed.area = id;
		err = tenant_publish(tenant) ?: raw_visit(&tenant->raw, find_rival, &key);
		if (err != -EKEYREJECTED)
			return err;
		tenant->deed.area = 0;
		err = tenant_publish(tenant);
		back_off(attempt + 4);
		err = err ?: raw_visit(&tenant->raw, find_rival, &key);
		if (err)
			return err;
	}
	return -EKEYREJECTED;
}

int tenant_move_in(struct tenant *tenant, uint64_t key, uint64_t id)
{
	struct raw *raw = &tenant->raw;
	int err;

	tenant->deed = (struct deed){ .host = raw->volume.host };
	err = raw_visit(raw, find_rival, &key)		 ?:
		      seats_bury(raw)			 ?:
		      raw_visit(raw, reuse_seat, tenant) ?:
							   win_seat(tenant);
	if (err != FOUND)
		return err;
	raw->volume.ops->lock(&raw->volume, LIVE_LOCK(tenant->seat));
	err = claim_site(tenant, key, id);
	if (err) {
		tenant->deed.area = 0;
		tenant_move_out(tenant);
	}
	return err;
}

int tenant_check(struct tenant *tenant)
{
	struct seat_view seat;
	int err = raw_read_seat(&tenant->raw, tenant->seat, &seat);

	if (err)
		return err;
	return seat.has_deed && seat.deed.area == tenant->deed.area && !seat.tomb ? 0 : -ENOENT;
}

int tenant_move_out(struct tenant *tenant)
{
	struct volume *volume = &tenant->raw.volume;
	int err;

	/* An error of an earlier write no longer matters, only that none is in flight. */
	volume->ops->sync(volume, false);
	err = volume->direct.lost ? -EIO : 0;
	tenant->deed.released = true;
	err = err ?: tenant_publish(tenant);
	volume->ops->unlock(volume, LIVE_LOCK(tenant->seat));
	volume->ops->unlock(volume, SEAT_LOCK(tenant->seat));
	return err == -ENOENT ? 0 : err;
}
