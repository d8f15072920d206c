/* SPDX-License-Identifier: MIT */
/* The calls of site.h for a site that may hang: each is an errand, and so has a time limit. */
#ifndef STORE_SCOUT_H
#define STORE_SCOUT_H

#include "base/id.h"
#include "store/device.h"
#include "store/errand.h"
#include "store/site.h"

struct site_look {
	int missing; /* what store_path_error() said */
	/* One that hangs, or cannot be listed, is SITE_UNREADABLE: see errand_strerror(). */
	struct site_identity identity;
	struct device device;
	struct site_areas areas; /* of the job that has it */
};

/*
 * In two steps, so that many sites take no longer than one. If @patient, the writers of a run that
 * was just killed get the time to end.
 */
void scout_send(struct errand *errand, const struct site *site, bool patient);
void scout_hear(struct errand *errand, struct site_look *look);

struct reading {
	/* The caller's: */
	void (*found)(const void *fact, size_t size); /* NULL only to count */
	struct idmap *seen; /* stretches of facts that @found has had, and will not get again */

	struct store_summary summary;
	int status; /* EX_DATAERR for a newer format, EX_IOERR if it was not read to its end */
	bool hung;
	char *why; /* of the status, to be freed; else NULL */
};

/* As site_read(), in silence. With an @id of 0, the site's path is a job folder instead. */
void scout_read(const struct site *site, uint64_t key, uint64_t id, struct reading *reading);

/* The same in this process, for an errand of the caller's own. Returns as site_read(). */
int scout_read_here(const struct site *site, uint64_t key, uint64_t id,
		    void (*found)(const void *fact, size_t size), struct store_summary *summary);

/* As site_retire(), or as site_free() with an @id of 0. It waits for a writer that is dying. */
int scout_remove(const struct site *site, uint64_t key, uint64_t id);

#endif
