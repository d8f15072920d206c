// SPDX-License-Identifier: MIT
/* A site on a volume, as the driver and the command see it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/id.h"
#include "store/scan.h"
#include "store/site_ops.h"

#define FOUND 1

struct walk {
	struct raw raw;
	uint64_t key, id; /* the id is 0 for all areas */
	struct site_areas *list;
	struct seat_view seat;
	enum use use;
	enum tomb tomb;
};

int site_in_memory(struct site *site, const char *path, void *start, size_t size)
{
	struct volume volume;

	if (size < RAW_SIZE_MIN)
		return -ENOSPC;
	*site = (struct site){ path, dax_range_make(start, size, SEAT_LOCK(SEATS_MAX)) };
	if (!site->memory)
		return -errno;
	volume_open_dax(&volume, site->memory);
	/* The memory is the pool's own: without a label it is new, or its formatting was cut short.
	 */
	return site_identify(site).state == SITE_UNFORMATTED ? raw_format(&volume) : 0;
}

static int identify(const struct site *site, struct site_identity *identity)
{
	struct raw raw;
	int err = raw_open(&raw, site, O_RDONLY, false);

	identity->version = raw.label.version;
	if (err)
		return err;
	err = seats_owner(&raw, &identity->key);
	raw_close(&raw);
	return err;
}

static bool is_wanted(const struct walk *walk, const struct seat_view *seat)
{
	return seat->deed.area && seat->deed.key == walk->key &&
	       (!walk->id || seat->deed.area == walk->id);
}

static char *read_manifest(struct raw *raw, const struct deed *deed)
{
	const struct stream *stream = &deed->streams[USE_MANIFEST];
	char *text;

	if (stream->length > raw_capacity(raw, deed, USE_MANIFEST))
		return NULL;
	text = xalloc(stream->length + 1);
	if (!raw_read(raw, deed, USE_MANIFEST, text, stream->length, 0) &&
	    checksum(text, stream->length, deed->key) == stream->id)
		return text;
	free(text);
	return NULL;
}

static int list_area(const struct seat_view *seat, void *arg)
{
	struct walk *walk = arg;

	if (is_wanted(walk, seat) && !seat->tomb)
		site_areas_add(walk->list,
			       (struct site_area){ seat->deed.area, seat_fate(&walk->raw, seat),
						   read_manifest(&walk->raw, &seat->deed) });
	return 0;
}

static int list(const struct site *site, uint64_t key, struct site_areas *areas)
{
	struct walk walk = { .key = key, .list = areas };
	int err = raw_open(&walk.raw, site, O_RDONLY, false);

	if (err)
		return err;
	err = raw_visit(&walk.raw, list_area, &walk);
	raw_close(&walk.raw);
	return err;
}

static int find_area(const struct seat_view *seat, void *arg)
{
	struct walk *walk = arg;

	if (!is_wanted(walk, seat) || seat->tomb)
		return 0;
	walk->seat = *seat;
	return FOUND;
}

static bool read_stream(const struct segment_source *source, void *to, size_t size, uint64_t offset)
{
	struct walk *walk = source->from;

	return !raw_read(&walk->raw, &walk->seat.deed, walk->use, to, size, offset);
}

static int read_segment(struct walk *walk, const char *path,
			void (*found)(const void *fact, size_t size), struct store_summary *summary)
{
	const struct stream *stream = &walk->seat.deed.streams[walk->use];
	char *name = xformat("%016" PRIx64 ".area", walk->id);
	struct segment_source source = {
		.path = path,
		.name = name,
		.salt = segment_salt(walk->key, stream->id),
		.size = raw_capacity(&walk->raw, &walk->seat.deed, walk->use),
		.committed = stream->length,
		.marked = walk->use == USE_WHOLE,
		.grain = walk->raw.label.grain,
		.read = read_stream,
		.from = walk,
	};
	int status = source.size ? segment_scan(&source, found, summary) : 0;

	summary->untidy |= source.size && !source.marked;
	free(name);
	return status;
}

static int read_area(const struct site *site, uint64_t key, uint64_t id,
		     void (*found)(const void *fact, size_t size), struct store_summary *summary)
{
	struct walk walk = { .key = key, .id = id };
	int err = raw_open(&walk.raw, site, O_RDONLY, false), status = 0;

	if (!err) {
		err = raw_visit(&walk.raw, find_area, &walk);
		for (walk.use = USE_WHOLE; err == FOUND && !status && walk.use <= USE_COPY;
		     walk.use++)
			status = read_segment(&walk, site->path, found, summary);
		raw_close(&walk.raw);
	}
	return err < 0 ? refuse_unreadable(site->path, "", site_strerror(err)) : status;
}

static int entomb(const struct seat_view *seat, void *arg)
{
	struct walk *walk = arg;

	if (!is_wanted(walk, seat) || seat->tomb >= walk->tomb)
		return 0;
	if (seat_fate(&walk->raw, seat) == WRITER_LIVE)
		return -EBUSY;
	return raw_write_tomb(&walk->raw, seat, walk->tomb);
}

static int entomb_all(const struct site *site, uint64_t key, uint64_t id, enum tomb tomb)
{
	struct walk walk = { .key = key, .id = id, .tomb = tomb };
	int err = raw_open(&walk.raw, site, O_RDWR, false);

	if (err)
		return err;
	err = raw_visit(&walk.raw, entomb, &walk) ?: seats_bury(&walk.raw);
	raw_close(&walk.raw);
	return err;
}

static int retire(const struct site *site, uint64_t key, uint64_t id)
{
	return id ? entomb_all(site, key, id, TOMB_RETIRED) : 0;
}

static int free_site(const struct site *site, uint64_t key)
{
	return entomb_all(site, key, 0, TOMB_FREED);
}

const struct site_ops raw_site = { identify, list, read_area, retire, free_site };
