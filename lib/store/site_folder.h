/* SPDX-License-Identifier: MIT */
/* The files of a site that is a folder. Nothing here allocates. */
#ifndef STORE_SITE_FOLDER_H
#define STORE_SITE_FOLDER_H

#include <fcntl.h>

#include "store/site_ops.h"

#define LABEL_FILE "store.label"
#define MANIFEST_FILE "manifest"
/* It holds the writer's host, is locked by it, and is deleted by a clean release. */
#define WRITER_FILE "writer"

#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* The key is in the name, so that a site whose label is lost still has an owner. */
struct area_name {
	char text[sizeof("0123456789abcdef-0123456789abcdef.area")];
};

struct area_name area_name(uint64_t key, uint64_t id);

/* Returns a descriptor, or -errno as area_open() does. */
int site_folder_open(const struct site *site);

/* As ->identify(). */
int site_folder_identify(int top, struct site_identity *identity);

/* What follows a manifest's text. */
uint64_t manifest_sum(const void *text, size_t size, uint64_t key);

#endif
