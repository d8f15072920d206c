// SPDX-License-Identifier: MIT
#include "store/scout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/scan.h"

/* An agent ends within 0.7 s of its driver. */
#define DYING_NS SEC
#define PAUSE_US 5000
/* Deleting much from a slow disk gives no sign of life. */
#define REMOVE_LIMIT_NS (30 * SEC)

/* A stretch ends after one fact in so many, picked by content, so that replicas agree on where. */
#define STRETCH_FACTS 1024
#define STRETCH_BYTES (256 * KIB)
#define LONG_FACT (16 * KIB)

enum report_kind {
	REPORT_AREA,
	REPORT_MANIFEST, /* of the last area */
	REPORT_STRETCH,	 /* an id, then facts, each after its size; empty as a sign of life */
	REPORT_WHY,
	REPORT_END,
};

struct order {
	const struct site *site;
	uint64_t key, id;
	bool patient;
	const struct reading *reading;
};

static bool has_live_writer(const struct site_areas *areas)
{
	for (size_t i = 0; i < areas->count; i++)
		if (areas->area[i].writer == WRITER_LIVE)
			return true;
	return false;
}

static int list_areas(const struct order *order, uint64_t key, struct site_areas *areas)
{
	for (uint64_t end = now_ns() + DYING_NS;; usleep(PAUSE_US)) {
		int err = site_list(order->site, key, areas);

		if (err || !order->patient || !has_live_writer(areas) || now_ns() > end)
			return err;
		site_areas_free(areas);
	}
}

static void look_at(const void *arg)
{
	const struct order *order = arg;
	const struct site *site = order->site;
	struct site_look look = { .missing = site->memory ? 0 : store_path_error(site->path),
				  .identity = site_identify(site) };
	int err = look.identity.state == SITE_OWNED ?
			  list_areas(order, look.identity.key, &look.areas) :
			  0;

	if (err)
		look.identity = (struct site_identity){ .state = SITE_UNREADABLE, .error = -err };
	if (!site->memory && !look.missing)
		device_find(site->path, &look.device);
	for (size_t i = 0; !err && i < look.areas.count; i++) {
		const struct site_area *area = &look.areas.area[i];

		errand_report(REPORT_AREA, area, sizeof(*area));
		if (area->manifest)
			errand_report(REPORT_MANIFEST, area->manifest, strlen(area->manifest));
	}
	errand_report(REPORT_END, &look, sizeof(look));
}

void scout_send(struct errand *errand, const struct site *site, bool patient)
{
	errand_start(errand, ERRAND_LIMIT_NS, look_at,
		     &(struct order){ .site = site, .patient = patient });
}

void scout_hear(struct errand *errand, struct site_look *look)
{
	struct site_areas areas = { 0 };
	size_t room = 0;
	int kind;

	while ((kind = errand_next(errand)) >= 0 && kind != REPORT_END) {
		if (kind == REPORT_AREA) {
			areas.area = xgrow(areas.area, areas.count, &room, sizeof(*areas.area));
			areas.area[areas.count] = *(const struct site_area *)errand->body;
			areas.area[areas.count++].manifest = NULL;
		} else if (areas.count) {
			areas.area[areas.count - 1].manifest =
				xmemdup(errand->body, errand->size + 1);
		}
	}
	if (kind == REPORT_END) {
		*look = *(const struct site_look *)errand->body;
		look->areas = areas;
	} else {
		*look = (struct site_look){ .identity = { SITE_UNREADABLE, .error = -kind } };
		site_areas_free(&areas);
	}
	errand_end(errand);
}

int scout_read_here(const struct site *site, uint64_t key, uint64_t id,
		    void (*found)(const void *fact, size_t size), struct store_summary *summary)
{
	int dir, status;

	if (id)
		return site_read(site, key, id, found, summary);
	dir = open(site->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return refuse_unreadable(site->path, "", strerror(errno));
	status = folder_load(dir, site->path, key, found, summary);
	close(dir);
	return status;
}

/* In the child. */
static struct {
	const struct reading *reading;
	char *bytes;
	size_t size;
	uint64_t reported_at;
} stretch;

static void end_stretch(void)
{
	const struct reading *reading = stretch.reading;
	bool wanted = reading->found && stretch.size > sizeof(struct id);
	struct id id = { 0 };

	if (wanted)
		id = id_of(stretch.bytes + sizeof(id), stretch.size - sizeof(id));
	wanted = wanted && !idmap_get(reading->seen, id);
	memcpy(stretch.bytes, &id, sizeof(id));
	if (wanted || now_ns() > stretch.reported_at + 100 * MSEC) {
		errand_report(REPORT_STRETCH, stretch.bytes, wanted ? stretch.size : 0);
		stretch.reported_at = now_ns();
	}
	stretch.size = sizeof(id);
}

static void add_fact(const void *fact, size_t size)
{
	uint64_t length = size, padded = ALIGN_UP(size, sizeof(length));
	char *at;

	if (size >= LONG_FACT)
		end_stretch();
	at = mempcpy(stretch.bytes + stretch.size, &length, sizeof(length));
	memset(at + padded - sizeof(length), 0, sizeof(length));
	memcpy(at, fact, size);
	stretch.size += sizeof(length) + padded;
	if (size >= LONG_FACT || stretch.size >= STRETCH_BYTES ||
	    !(checksum(fact, MIN(size, 32), 0) % STRETCH_FACTS))
		end_stretch();
}

static void read_area(const void *arg)
{
	const struct order *order = arg;
	struct reading outcome = { 0 };

	stretch.reading = order->reading;
	stretch.bytes = xalloc(STRETCH_BYTES + STORE_FACT_MAX + KIB);
	stretch.size = sizeof(struct id);
	outcome.status =
		scout_read_here(order->site, order->key, order->id, add_fact, &outcome.summary);
	end_stretch();
	if (outcome.status) {
		const char *why = errand_last_words();
		/* The remedy is for the caller to give: it may have other replicas. */
		const char *remedy = strrchr(why, ';');

		errand_report(REPORT_WHY, why, remedy ? (size_t)(remedy - why) : strlen(why));
	}
	errand_report(REPORT_END, &outcome, sizeof(outcome));
}

static void take_stretch(struct reading *reading, const char *at, size_t size)
{
	const char *end = at + size;
	uint64_t length;

	if (!size)
		return;
	idmap_put(reading->seen, *(const struct id *)(const void *)at, reading->seen);
	for (at += sizeof(struct id); at < end; at += ALIGN_UP(length, sizeof(length))) {
		memcpy(&length, at, sizeof(length));
		at += sizeof(length);
		reading->found(at, length);
	}
}

void scout_read(const struct site *site, uint64_t key, uint64_t id, struct reading *reading)
{
	struct errand errand;
	int kind;

	*reading = (struct reading){ .found = reading->found, .seen = reading->seen };
	errand_start(&errand, ERRAND_LIMIT_NS, read_area,
		     &(struct order){ .site = site, .key = key, .id = id, .reading = reading });
	while ((kind = errand_next(&errand)) >= 0 && kind != REPORT_END) {
		if (kind == REPORT_STRETCH)
			take_stretch(reading, errand.body, errand.size);
		else
			reading->why = xmemdup(errand.body, errand.size + 1);
	}
	if (kind == REPORT_END) {
		reading->summary = ((const struct reading *)errand.body)->summary;
		reading->status = ((const struct reading *)errand.body)->status;
	} else {
		free(reading->why);
		reading->status = EX_IOERR;
		reading->hung = kind == -ETIMEDOUT;
		reading->why = xformat("cannot read %s: %s", site->path, errand_strerror(kind));
	}
	errand_end(&errand);
}

static void remove_areas(const void *arg)
{
	const struct order *order = arg;
	int err;

	for (uint64_t end = now_ns() + DYING_NS;; usleep(PAUSE_US)) {
		err = order->id ? site_retire(order->site, order->key, order->id) :
				  site_free(order->site, order->key);
		if (err != -EBUSY || now_ns() > end)
			break;
	}
	errand_report(REPORT_END, &err, sizeof(err));
}

int scout_remove(const struct site *site, uint64_t key, uint64_t id)
{
	struct errand errand;
	int err;

	errand_start(&errand, REMOVE_LIMIT_NS, remove_areas,
		     &(struct order){ .site = site, .key = key, .id = id });
	err = errand_next(&errand);
	if (err == REPORT_END)
		err = *(const int *)errand.body;
	errand_end(&errand);
	return err;
}
