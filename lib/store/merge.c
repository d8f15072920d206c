// SPDX-License-Identifier: MIT
#include "store/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "store/area.h"
#include "store/scout.h"

#define LIMIT_NS (30 * SEC)
/* So that no single sync takes so long that it looks like a hang. */
#define COMMIT_BYTES (32 * MIB)

enum report_kind {
	REPORT_ALIVE,
	REPORT_END
};

struct order {
	const struct site *to;
	uint64_t key;
	const char *manifest;
	const struct merge_source *sources;
	size_t count;
};

/* In the child. */
static struct {
	struct area *area;
	struct disk disk;
	struct idmap seen;
	uint64_t bytes; /* read since the last commit */
	int err;
} merge;

static void add_fact(const void *fact, size_t size)
{
	struct id id = id_of(fact, size);

	if (!merge.err && !idmap_get(&merge.seen, id)) {
		idmap_put(&merge.seen, id, &merge);
		merge.err = writer_add(&merge.area->writer, fact, size);
	}
	merge.bytes += size;
	if (merge.bytes < COMMIT_BYTES)
		return;
	merge.bytes = 0;
	merge.err = merge.err ?: writer_commit(&merge.area->writer);
	errand_report(REPORT_ALIVE, NULL, 0);
}

static int copy_facts(const struct order *order)
{
	struct writer *writer = &merge.area->writer;

	merge.err = writer_begin(writer);
	for (size_t i = 0; !merge.err && i < order->count; i++) {
		struct store_summary summary;

		if (scout_read_here(order->sources[i].site, order->key, order->sources[i].id,
				    add_fact, &summary))
			return -ESTALE;
		errand_report(REPORT_ALIVE, NULL, 0);
	}
	if (merge.err)
		return merge.err;
	writer_whole(writer);
	return writer_commit(writer);
}

static int into_area(const struct order *order)
{
	uint64_t id = random_u64() | 1;
	int err = area_open(merge.area, order->to, &merge.disk, order->key, id), closing;

	if (err)
		return err;
	err = area_manifest(merge.area, order->manifest, strlen(order->manifest)) ?:
										    copy_facts(order);
	closing = area_close(merge.area);
	if (err)
		site_retire(order->to, order->key, id);
	return err ?: closing;
}

static int into_folder(const struct order *order)
{
	int dir = open(order->to->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), err;

	if (dir < 0)
		return -errno;
	writer_init(&merge.area->writer, &merge.disk, dir, order->key);
	err = copy_facts(order);
	writer_drop(&merge.area->writer);
	return err;
}

static void run(const void *arg)
{
	const struct order *order = arg;
	static struct area area;
	int err;

	merge.area = &area;
	disk_open(&merge.disk, true);
	err = order->manifest ? into_area(order) : into_folder(order);
	errand_report(REPORT_END, &err, sizeof(err));
}

int store_merge(const struct site *to, uint64_t key, const char *manifest,
		const struct merge_source *sources, size_t count)
{
	struct errand errand;
	int err;

	errand_start(&errand, LIMIT_NS, run, &(struct order){ to, key, manifest, sources, count });
	while ((err = errand_next(&errand)) == REPORT_ALIVE)
		;
	if (err == REPORT_END)
		err = *(const int *)errand.body;
	errand_end(&errand);
	return err;
}
