// SPDX-License-Identifier: MIT
/* The choice of a medium, and what all have in common. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "store/site_ops.h"

/* Anything else is tried as a folder, which gives the right error. */
static bool is_raw(const struct site *site)
{
	struct stat st;

	return site->memory || (!stat(site->path, &st) && S_ISBLK(st.st_mode));
}

static const struct site_ops *ops_of(const struct site *site)
{
	return is_raw(site) ? &raw_site : &folder_site;
}

static enum site_state state_of(int err)
{
	switch (-err) {
	case 0:
		return SITE_OWNED;
	case ENODATA:
		return SITE_BLANK;
	case EPROTONOSUPPORT:
		return SITE_NEWER;
	case ENOTEMPTY:
		return SITE_FOREIGN;
	case EMEDIUMTYPE:
		return SITE_UNFORMATTED;
	case ENOENT:
		return SITE_MISSING;
	default:
		return SITE_UNREADABLE;
	}
}

struct site_identity site_identify(const struct site *site)
{
	struct site_identity identity = { 0 };
	int err = ops_of(site)->identify(site, &identity);

	identity.state = state_of(err);
	identity.error = identity.state == SITE_BLANK ? 0 : -err;
	return identity;
}

int site_refuse(const struct site *site, const struct site_identity *identity, uint64_t key)
{
	const char *path = quoted(site->path);

	switch (identity->state) {
	case SITE_BLANK:
		return 0;
	case SITE_OWNED:
		if (identity->key == key)
			return 0;
		return refuse(
			EX_DATAERR,
			"the store %s belongs to another job; name another store, or free it with filch clean on that job",
			path);
	case SITE_NEWER:
		return refuse(
			EX_DATAERR,
			"the store %s has format version %" PRIu64
			", and this filch reads up to %d; use the newer filch, or name another store",
			path, identity->version, LABEL_VERSION);
	case SITE_FOREIGN:
		return refuse(
			EX_IOERR,
			"%s is not a store, and is not empty; name an empty folder, or a block device",
			path);
	case SITE_UNFORMATTED:
		return refuse(EX_IOERR, "%s is not a store; format it with filch store init %s",
			      path, path);
	case SITE_MISSING:
		return refuse(EX_IOERR,
			      "the store %s does not exist; create or connect it, or name another",
			      path);
	default:
		return refuse(EX_IOERR, "cannot read the store %s: %s; mend that, or name another",
			      path, site_strerror(-identity->error));
	}
}

const char *site_strerror(int err)
{
	switch (-err) {
	case EKEYREJECTED:
		return "It belongs to another job";
	case EPROTONOSUPPORT:
		return "It has a newer format";
	case ENOTEMPTY:
		return "It holds other files";
	case EMEDIUMTYPE:
		return "It needs filch store init";
	case EUCLEAN:
		return "Its label is damaged, so it is only read until filch store init";
	case EUSERS:
		return "It has no seat left for this host, until filch store init";
	default:
		/* strerror() may allocate, for a translation. */
		return strerrordesc_np(-err) ?: "Unknown error";
	}
}

void site_areas_add(struct site_areas *list, struct site_area area)
{
	size_t at = list->count++;

	list->area = xrealloc(list->area, list->count * sizeof(area));
	for (; at && list->area[at - 1].id > area.id; at--)
		list->area[at] = list->area[at - 1];
	list->area[at] = area;
}

int site_list(const struct site *site, uint64_t key, struct site_areas *list)
{
	*list = (struct site_areas){ 0 };
	return ops_of(site)->list(site, key, list);
}

void site_areas_free(struct site_areas *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->area[i].manifest);
	free(list->area);
	*list = (struct site_areas){ 0 };
}

int site_read(const struct site *site, uint64_t key, uint64_t id,
	      void (*found)(const void *fact, size_t size), struct store_summary *summary)
{
	*summary = (struct store_summary){ 0 };
	return ops_of(site)->read(site, key, id, found, summary);
}

int site_retire(const struct site *site, uint64_t key, uint64_t id)
{
	return ops_of(site)->retire(site, key, id);
}

int site_free(const struct site *site, uint64_t key)
{
	struct site_identity identity = site_identify(site);
	struct site_areas list;
	int err;

	if (identity.state != SITE_OWNED)
		return -identity.error;
	if (identity.key != key)
		return -EKEYREJECTED;
	err = site_list(site, key, &list);
	for (size_t i = 0; !err && i < list.count; i++)
		if (list.area[i].writer == WRITER_LIVE)
			err = -EBUSY;
	site_areas_free(&list);
	return err ?: ops_of(site)->free(site, key);
}

int area_open(struct area *area, const struct site *site, struct disk *disk, uint64_t key,
	      uint64_t id)
{
	area->ops = is_raw(site) ? &raw_area : &folder_area;
	return id ? area->ops->open(area, site, disk, key, id) : -EINVAL;
}

int area_manifest(struct area *area, const void *text, size_t size)
{
	return area->ops->manifest(area, text, size);
}

int area_close(struct area *area)
{
	writer_drop(&area->writer);
	return area->ops->close(area);
}
