/* SPDX-License-Identifier: MIT */
/* What each kind of site does for site.h and area.h. Unless said, calls return 0 or -errno. */
#ifndef STORE_SITE_OPS_H
#define STORE_SITE_OPS_H

#include "store/area.h"

struct site_ops {
	/* Sets the key and the version. -ENODATA for a blank site; else as area_open(). */
	int (*identify)(const struct site *site, struct site_identity *identity);
	int (*list)(const struct site *site, uint64_t key, struct site_areas *list);
	/* Returns an exit status. */
	int (*read)(const struct site *site, uint64_t key, uint64_t id,
		    void (*found)(const void *fact, size_t size), struct store_summary *summary);
	int (*retire)(const struct site *site, uint64_t key, uint64_t id);
	/* The site is the job's, and no writer is live. */
	int (*free)(const struct site *site, uint64_t key);
};

struct area_ops {
	int (*open)(struct area *area, const struct site *site, struct disk *disk, uint64_t key,
		    uint64_t id);
	int (*manifest)(struct area *area, const void *text, size_t size);
	int (*close)(struct area *area);
};

extern const struct site_ops folder_site, raw_site;
extern const struct area_ops folder_area, raw_area;

/* For ->list(). Takes @area's manifest over. */
void site_areas_add(struct site_areas *list, struct site_area area);

#endif
