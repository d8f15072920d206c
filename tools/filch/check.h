/* SPDX-License-Identifier: MIT */
/* filch check: check_audit.c reads a job's replicas, check_repair.c mends them, check.c tells. */
#ifndef FILCH_CHECK_H
#define FILCH_CHECK_H

#include "job/depot.h"

/* An area, or the segments of a job folder. */
struct copy {
	const struct site *site;
	uint64_t id;	  /* 0 for a job folder */
	json_t *manifest; /* NULL if none vouches for it */
	struct reading reading;
};

enum place_state {
	PLACE_WHOLE,
	PLACE_EMPTY,
	PLACE_UNFINISHED,
	PLACE_STALE,
	PLACE_DAMAGED,
	PLACE_GONE,
	PLACE_UNREADABLE,
	PLACE_FOREIGN,
	PLACE_NEWER,
};

/* A site, the job folder, or an annex. */
struct place {
	struct depot *depot; /* NULL for the last two */
	struct site site;
	struct copy *copies;
	size_t nr_copies;
	enum place_state state;
	const char *why; /* or NULL */
	uint64_t records, bytes, bad_bytes;
};

struct audit {
	/* The caller's: */
	const char *top; /* absolute */
	json_t *manifest;
	struct roster roster;

	uint64_t key, generation;
	struct depots depots;
	struct place **places; /* the job folder is first */
	size_t count, room;

	unsigned int replicas;
	double held, wanted;
	bool damaged, is_short, barred;
};

#define for_each_place(place, audit) \
	for (size_t at_ = 0; at_ < (audit)->count && ((place) = (audit)->places[at_]); at_++)

/* Read every record. It may be repeated. */
void audit_take(struct audit *audit);
void audit_free(struct audit *audit);

struct place *audit_place(const struct audit *audit, const char *path);

/* Whether @copy has something that is no good. */
bool copy_is_damaged(const struct copy *copy);

/* For placement, the audited stores of @list; to be freed. They hold nothing. */
struct candidate *audit_candidates(const struct audit *audit, const struct store_list *list);

/*
 * For the holder of the job folder @dir: give the job the replicas that @goal asks for. The audit
 * has the stores of both rosters. Returns 0, or an exit status after saying why.
 */
int repair(struct audit *audit, int dir, const struct roster *goal);

#endif
