/* SPDX-License-Identifier: MIT */
/* What --store and --reliability say. Readers return NULL, or what is wrong with the text. */
#ifndef BASE_STORE_SPEC_H
#define BASE_STORE_SPEC_H

#include "base/base.h"

#define STORE_P_DEFAULT 0.99
#define STORE_COST_DEFAULT 1.0
/* Aimed at without --reliability. Nobody asked for it, so falling short is not reported. */
#define RELIABILITY_DEFAULT 0.9999

struct store_spec {
	char *path;   /* absolute */
	char *domain; /* NULL to go by the device */
	double p;     /* the chance that the store is there when needed: above 0, at most 1 */
	double cost;  /* 0 or more, in any unit */
};

/* No two have the same path. */
struct store_list {
	struct store_spec *specs;
	size_t count;
};

/* Read PATH[,p=P][,cost=C][,domain=NAME], without a look at PATH. Fills @spec only if good. */
const char *store_spec_read(const char *text, struct store_spec *spec);
void store_spec_free(struct store_spec *spec);

/* Text that reads back as exactly @spec, in any locale. To be freed. */
char *store_spec_text(const struct store_spec *spec);

/* Read @text into @list. It replaces an entry of the same path, in its place. */
const char *store_list_add(struct store_list *list, const char *text);
const struct store_spec *store_list_find(const struct store_list *list, const char *path);
void store_list_free(struct store_list *list);

/*
 * options_read() leaves the paths unchecked, since a store that the job remembers may be lost
 * without stopping a resume. Call this for the others. It returns 0 if the path is a folder or a
 * block device, or EX_USAGE after saying what is wrong. It waits as long as stat() does.
 */
int store_spec_check(const struct store_spec *spec);

/* Its halves: 0 or -errno, which is -ENOTBLK for another kind of file; and the message for that. */
int store_path_error(const char *path);
int store_path_refuse(const char *path, int err);

/* Above 0 and below 1, as 0.999 or 99.9%. */
const char *read_reliability(const char *text, double *reliability);

#endif
