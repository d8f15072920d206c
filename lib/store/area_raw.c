// SPDX-License-Identifier: MIT
/* An agent's area on a volume: the manifest and the segments, as streams in its seat's chunks. */
#include <errno.h>
#include <fcntl.h>

#include "base/id.h"
#include "store/site_ops.h"

static struct tenant *tenant_of(struct writer *w)
{
	return &container_of(w, struct area, writer)->tenant;
}

static enum use use_of(const struct writer *w)
{
	return w->marked ? USE_WHOLE : USE_COPY;
}

static int sync_volume(struct tenant *tenant, bool durable)
{
	return tenant->raw.volume.ops->sync(&tenant->raw.volume, durable);
}

/* What was replaced is kept for the next copy, which then needs no claim. */
static int replace_stream(struct tenant *tenant, enum use old, enum use new, struct stream stream)
{
	space_relabel(tenant, old, USE_SPARE);
	space_relabel(tenant, new, old);
	tenant->deed.streams[old] = stream;
	return tenant_publish(tenant);
}

/* The deed gets the id with the first chunk. */
static int create_segment(struct writer *w)
{
	w->segment = random_u64();
	tenant_of(w)->deed.streams[USE_COPY] = (struct stream){ .id = w->segment };
	return 0;
}

static int write_segment(struct writer *w, size_t size)
{
	struct tenant *tenant = tenant_of(w);

	return space_reserve(tenant, use_of(w), w->written + size) ?:
		       raw_write(&tenant->raw, &tenant->deed, use_of(w), w->buffer, size,
				 w->written);
}

static int sync_segment(struct writer *w)
{
	struct tenant *tenant = tenant_of(w);

	return sync_volume(tenant, true) ?: tenant_check(tenant);
}

/* The length may lag, since a reader looks past it. */
static int mark_segment(struct writer *w)
{
	struct tenant *tenant = tenant_of(w);
	struct stream stream = { w->segment, w->committed };

	if (tenant->deed.streams[USE_WHOLE].id == w->segment) {
		tenant->deed.streams[USE_WHOLE] = stream;
		return raw_write_deed(&tenant->raw, tenant->seat, &tenant->deed, true);
	}
	tenant->deed.streams[USE_COPY] = (struct stream){ 0 };
	space_shed_spares(tenant);
	return replace_stream(tenant, USE_WHOLE, USE_COPY, stream);
}

/* On a full volume, the others need the room that dead bytes take. */
static void drop_segment(struct writer *w)
{
	struct tenant *tenant = tenant_of(w);

	sync_volume(tenant, false);
	tenant->deed.streams[USE_COPY] = (struct stream){ 0 };
	if (tenant->raw.volume.direct.lost)
		return;
	space_trim(tenant, USE_WHOLE, tenant->deed.streams[USE_WHOLE].length);
	space_trim(tenant, USE_COPY, 0);
	if (w->open && (!w->marked || w->written != w->committed) && tenant->unpublished)
		tenant_publish(tenant);
}

static int open_area(struct area *area, const struct site *site, struct disk *disk, uint64_t key,
		     uint64_t id)
{
	static const struct writer_medium medium = { create_segment, write_segment, sync_segment,
						     mark_segment, drop_segment };
	struct raw *raw = &area->tenant.raw;
	int err = raw_open(raw, site, O_RDWR, disk->has_ring);

	if (err)
		return err;
	writer_attach(&area->writer, &medium, raw->label.grain, key);
	err = tenant_move_in(&area->tenant, key, id);
	if (err)
		raw_close(raw);
	return err;
}

static int replace_manifest(struct area *area, const void *text, size_t size)
{
	struct stream stream = { checksum(text, size, area->writer.key), size };
	struct tenant *tenant = &area->tenant;
	int err =
		space_reserve(tenant, USE_NEXT_MANIFEST, size)					 ?:
			raw_write(&tenant->raw, &tenant->deed, USE_NEXT_MANIFEST, text, size, 0) ?:
			sync_volume(tenant, true)						 ?:
			tenant_check(tenant);

	return err ?: replace_stream(tenant, USE_MANIFEST, USE_NEXT_MANIFEST, stream);
}

static int close_area(struct area *area)
{
	struct tenant *tenant = &area->tenant;
	int err;

	space_relabel(tenant, USE_NEXT_MANIFEST, USE_SPARE);
	space_shed_spares(tenant);
	err = tenant_move_out(tenant);
	raw_close(&tenant->raw);
	return err;
}

const struct area_ops raw_area = { open_area, replace_manifest, close_area };
