/* SPDX-License-Identifier: MIT */
/*
 * store/ owns the segments of a folder: their format, reading them back, and writing them
 * through io_uring. Facts are opaque bytes here. It calls only base/.
 */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/base.h"

/* No fact is longer, and none is empty. */
#define STORE_FACT_MAX (256 * KIB)

/*
 * Pass every good fact in folder @dir, called @path in messages, to @found: oldest first,
 * aligned to 8 bytes. Damage is reported and skipped. Returns 0, or an exit status after
 * saying why.
 */
int store_load(int dir, const char *path, uint64_t key,
	       void (*found)(const void *fact, size_t size));

/* What damage leads to, for a message; and whether there are other replicas, which changes that. */
const char *store_loss_text(void);
void store_has_replicas(bool has);

struct store_summary {
	uint64_t facts, bytes; /* good records, and the sum of their facts' sizes */
	uint64_t bad_bytes;    /* damaged or missing; a torn tail is not counted */
	bool whole;	       /* a finished copy is there, with all that was committed to it */
	bool untidy; /* damage, a torn tail or several segments: a rewrite would mend it */
};

/* What this process's last store_load() met; zeros before the first. */
struct store_summary store_last_load(void);

/* Try a small write in @dir, without waiting for the disk. Returns 0 or -errno. */
int store_probe(int dir);

/* Both return 0 or -errno. Remove the store in @dir; give @to, durably, the store in @from too. */
int store_remove(int dir);
int store_link(int from, int to);

/* Whether a file of this name is the store's. */
bool store_owns(const char *name);

#endif
