// SPDX-License-Identifier: MIT
/* The writer's medium in a folder: a file for each segment, and the mark. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/writer.h"

#define CREATE (O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC)
#define BULK_MIN (STORE_FACT_MAX / 2)
#define BULK_BUFFER (4 * MIB)

/* What earlier writers left in the folder. */
struct survey {
	int dir;
	struct mark mark;
	unsigned int count;
	uint64_t oldest, newest;
	uint64_t spare; /* the segment that would be missed least, or 0 */
	off_t spare_worth;
};

static int delete_segment(int dir, uint64_t segment)
{
	return unlinkat(dir, segment_name(segment).text, 0) ? -errno : 0;
}

static void count_segment(uint64_t segment, void *arg)
{
	struct survey *survey = arg;

	if (!survey->count++ || segment < survey->oldest)
		survey->oldest = segment;
	if (segment > survey->newest)
		survey->newest = segment;
}

/*
 * A segment before the marked one has been replaced. One after it is a copy that was never
 * finished, unless it is the oldest of all: that one may be whole, its mark lost with the power.
 */
static void weigh_segment(uint64_t segment, void *arg)
{
	struct survey *survey = arg;
	bool replaced = survey->mark.length && segment < survey->mark.segment;
	bool unfinished = segment > survey->mark.segment && segment != survey->oldest;
	struct stat st = { 0 };

	if (!replaced && (!unfinished || fstatat(survey->dir, segment_name(segment).text, &st, 0)))
		return;
	if (!survey->spare || st.st_size < survey->spare_worth) {
		survey->spare = segment;
		survey->spare_worth = st.st_size;
	}
}

static void limit_segments(struct survey *survey)
{
	for (; survey->count >= SEGMENTS_MAX; survey->count--) {
		survey->spare = 0;
		if (segments_visit(survey->dir, weigh_segment, survey) || !survey->spare ||
		    delete_segment(survey->dir, survey->spare))
			return;
	}
}

/* In place, within one sector. If that tears all the same, only a warning comes of it. */
static int write_mark(struct writer *w, uint64_t segment, uint64_t length)
{
	struct mark mark = mark_encode(w->key, segment, length);

	return disk_write(w->disk, w->mark_fd, &mark, sizeof(mark), 0);
}

/* A good mark comes before the segment, so that a reader knows the segment for unfinished. */
static int open_mark(struct writer *w, struct survey *survey)
{
	w->mark_fd = openat(w->dir, MARK_FILE, CREATE, 0666);
	if (w->mark_fd < 0)
		return -errno;
	if (!mark_read(w->dir, w->key, &survey->mark))
		return 0;
	survey->mark = (struct mark){ .segment = survey->newest };
	return write_mark(w, survey->newest, 0);
}

static int create_segment(struct writer *w)
{
	struct survey survey = { .dir = w->dir };
	int err = segments_visit(w->dir, count_segment, &survey) ?: open_mark(w, &survey);
	uint64_t last = survey.newest > survey.mark.segment ? survey.newest : survey.mark.segment;
	uint64_t serial = (last >> SEGMENT_SERIAL_SHIFT) + 1;

	if (err)
		return err;
	limit_segments(&survey);
	w->alone = !survey.count;
	w->segment = serial << SEGMENT_SERIAL_SHIFT | (uint32_t)random_u64();
	w->fd = openat(w->dir, segment_name(w->segment).text, CREATE | O_EXCL, 0666);
	return w->fd < 0 ? -errno : 0;
}

/*
 * Bulk goes round the page cache, which is slower than a fast disk and is the program's to use.
 * One write at a time, so that a kill leaves no hole; the kernel splits it.
 */
static bool open_bulk(struct writer *w)
{
	struct direct_setup setup = { -1, w->fd, WRITER_BLOCK, BULK_BUFFER, 1 };

	if (w->bulk != BULK_UNTRIED || !w->disk->has_ring)
		return w->bulk == BULK_OPEN;
	w->bulk = BULK_REFUSED;
	setup.fd = openat(w->dir, segment_name(w->segment).text,
			  O_WRONLY | O_DIRECT | O_NOFOLLOW | O_CLOEXEC);
	if (setup.fd >= 0 && !direct_open(&w->direct, &setup, true))
		w->bulk = BULK_OPEN;
	else if (setup.fd >= 0)
		close(setup.fd);
	return w->bulk == BULK_OPEN;
}

static int drain_bulk(struct writer *w)
{
	return w->bulk == BULK_OPEN ? direct_drain(&w->direct) : 0;
}

static void close_bulk(struct writer *w)
{
	if (w->bulk == BULK_OPEN) {
		direct_close(&w->direct);
		close(w->direct.setup.fd);
	}
	w->bulk = BULK_UNTRIED;
}

/* No block is written both ways. */
static int write_segment(struct writer *w, size_t size)
{
	bool bulk = size >= BULK_MIN && !((w->written + size) % WRITER_BLOCK) && open_bulk(w);
	size_t plain = bulk ? ALIGN_UP(w->written, WRITER_BLOCK) - w->written : size;
	int err =
		plain ? drain_bulk(w) ?: disk_write(w->disk, w->fd, w->buffer, plain, w->written) :
			0;

	if (err || !bulk)
		return err;
	return direct_write(&w->direct, w->buffer + plain, size - plain, w->written + plain);
}

static int sync_segment(struct writer *w)
{
	const struct disk_sync files[] = { { .fd = w->fd }, { .fd = w->dir, .folder = true } };
	/* The first commit makes the segment's name durable too. */
	int err = drain_bulk(w) ?: disk_sync(w->disk, files, w->committed ? 1 : 2);
	struct stat st;

	/* Writes to a file that somebody deleted succeed, and protect nothing. */
	return !err && !fstat(w->fd, &st) && !st.st_nlink ? -ENOENT : err;
}

static void delete_other(uint64_t segment, void *arg)
{
	const struct writer *w = arg;

	/* If this fails, or a crash undoes it, the next rewrite tries again. */
	if (segment != w->segment)
		delete_segment(w->dir, segment);
}

/* The mark is synced first: an older one would call the deleted segment lost. */
static int replace_others(struct writer *w)
{
	int err = disk_sync(w->disk, &(struct disk_sync){ .fd = w->mark_fd }, 1);

	if (err)
		return err;
	w->alone = true;
	return segments_visit(w->dir, delete_other, w);
}

static int mark_segment(struct writer *w)
{
	int err = write_mark(w, w->segment, w->committed);

	return err || w->alone ? err : replace_others(w);
}

/* On a full disk, the next segment needs the room that this one's dead bytes take. */
static int free_uncommitted(const struct writer *w)
{
	if (!w->marked)
		return delete_segment(w->dir, w->segment);
	if (w->written > w->committed && ftruncate(w->fd, (off_t)w->committed))
		return -errno;
	return 0;
}

static void drop_segment(struct writer *w)
{
	close_bulk(w);
	if (w->mark_fd >= 0)
		close(w->mark_fd);
	if (w->fd >= 0) {
		free_uncommitted(w);
		close(w->fd);
	}
	w->fd = -1;
	w->mark_fd = -1;
}

void writer_init(struct writer *w, struct disk *disk, int dir, uint64_t key)
{
	static const struct writer_medium folder = { create_segment, write_segment, sync_segment,
						     mark_segment, drop_segment };

	writer_attach(w, &folder, RECORD_ALIGN, key);
	w->disk = disk;
	w->dir = dir;
	w->bulk = BULK_UNTRIED;
	w->fd = -1;
	w->mark_fd = -1;
}
