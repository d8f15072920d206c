/* SPDX-License-Identifier: MIT */
/*
 * How a writer gets a seat on a volume that hosts share with plain reads and writes alone, and how
 * the site gets its job. tests/model/claim.pml checks this. Calls return 0 or -errno.
 */
#ifndef STORE_RAW_SEAT_H
#define STORE_RAW_SEAT_H

#include "store/raw.h"

/* A writer in its seat. */
struct tenant {
	struct raw raw;
	unsigned int seat;
	struct deed deed; /* as it is to be */
	bool unpublished; /* its runs may differ from those on the volume */
};

/* Take a seat of the open tenant->raw for the area @id. Fails as area_open() does. */
int tenant_move_in(struct tenant *tenant, uint64_t key, uint64_t id);

/* Make the deed durable. */
int tenant_publish(struct tenant *tenant);

/* -ENOENT if the area has been retired. */
int tenant_check(struct tenant *tenant);

/* Wait for all writes, note that none will follow, and leave the seat. */
int tenant_move_out(struct tenant *tenant);

/* The job that has the site; -ENODATA if none has. */
int seats_owner(struct raw *raw, uint64_t *key);

enum writer_fate seat_fate(struct raw *raw, const struct seat_view *seat);

/* Note for other hosts which of this host's writers are dead. */
int seats_bury(struct raw *raw);

/* Whether others must keep off the chunks in @seat's deed. */
static inline bool seat_holds_chunks(const struct seat_view *seat)
{
	return !seat->deed.released || !seat->tomb;
}

/* Wait a random time, longer for a later @attempt, so that rivals fall out of step. */
void back_off(unsigned int attempt);

#endif
