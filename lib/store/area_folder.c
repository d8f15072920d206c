// SPDX-License-Identifier: MIT
/* An agent's area in a site that is a folder. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/files.h"
#include "store/site_folder.h"

/* Both ways fail if the name is taken. NFS has only the first, and FAT only the second. */
static int name_once(int top, const char *temp)
{
	if (!linkat(top, temp, top, LABEL_FILE, 0) || errno == EEXIST)
		return 0;
	return !renameat2(top, temp, top, LABEL_FILE, RENAME_NOREPLACE) || errno == EEXIST ? 0 :
											     -errno;
}

/* The label gets its name only when it is whole, so of all who try at once, one's stays. */
static int offer_label(struct disk *disk, int top, uint64_t key)
{
	char temp[sizeof(LABEL_FILE ".0123456789abcdef")], bytes[LABEL_SIZE];
	int err;

	snprintf(temp, sizeof(temp), LABEL_FILE ".%016" PRIx64, random_u64());
	label_encode(bytes, &(struct label){ .version = LABEL_VERSION, .key = key });
	err = file_write(disk, top, temp, &(struct iovec){ bytes, sizeof(bytes) }, 1, true) ?:
		      name_once(top, temp);
	unlinkat(top, temp, 0);
	return err;
}

static int claim_site(struct disk *disk, int top, uint64_t key)
{
	struct site_identity identity;
	int err = site_folder_identify(top, &identity);

	if (err == -ENODATA)
		err = offer_label(disk, top, key) ?: site_folder_identify(top, &identity);
	/* Still blank: the name is taken by a damaged label, which no area vouches for. */
	if (err == -ENODATA)
		return -ENOTEMPTY;
	return err || identity.key == key ? err : -EKEYREJECTED;
}

/* The site's own name is synced too: it may be as new as the job. */
static int sync_names(const struct area *area, int top)
{
	const struct disk_sync files[] = {
		{ .fd = area->lock },
		{ .fd = top, .folder = true },
		{ .fd = openat(top, "..", OPEN_FOLDER), .folder = true },
	};
	int err = disk_sync(area->writer.disk, files, files[2].fd < 0 ? 2 : 3);

	if (files[2].fd >= 0)
		close(files[2].fd);
	return err;
}

static int move_in(struct area *area, int top)
{
	uint64_t machine = htole64(host_self().machine);

	area->lock =
		openat(area->writer.dir, WRITER_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (area->lock < 0)
		return -errno;
	/* Where there are no locks, a reader's attempt fails too, and it takes us for unknown. */
	(void)TEMP_FAILURE_RETRY(flock(area->lock, LOCK_EX));
	return disk_write(area->writer.disk, area->lock, &machine, sizeof(machine), 0) ?:
		       sync_names(area, top);
}

static int close_area(struct area *area)
{
	int err;

	/* Closed first, or NFS would keep the file under another name. */
	if (area->lock >= 0)
		close(area->lock);
	err = unlinkat(area->writer.dir, WRITER_FILE, 0) && errno != ENOENT ? -errno : 0;
	close(area->writer.dir);
	return err;
}

static int make_area(struct area *area, struct disk *disk, int top, uint64_t key, uint64_t id)
{
	struct area_name name = area_name(key, id);
	int dir, err;

	if (mkdirat(top, name.text, 0777))
		return -errno;
	dir = openat(top, name.text, OPEN_FOLDER | O_NOFOLLOW);
	writer_init(&area->writer, disk, dir, key);
	err = dir < 0 ? -errno : move_in(area, top);
	if (err && dir >= 0)
		close_area(area);
	if (err)
		unlinkat(top, name.text, AT_REMOVEDIR);
	return err;
}

static int open_area(struct area *area, const struct site *site, struct disk *disk, uint64_t key,
		     uint64_t id)
{
	int top = site_folder_open(site), err;

	if (top < 0)
		return top;
	err = claim_site(disk, top, key) ?: make_area(area, disk, top, key, id);
	close(top);
	return err;
}

static int replace_manifest(struct area *area, const void *text, size_t size)
{
	uint64_t sum = manifest_sum(text, size, area->writer.key);
	const struct iovec parts[] = { { (void *)text, size }, { &sum, sizeof(sum) } };

	return file_replace(area->writer.disk, area->writer.dir, MANIFEST_FILE,
			    MANIFEST_FILE ".new", parts, ARRAY_SIZE(parts), true);
}

const struct area_ops folder_area = { open_area, replace_manifest, close_area };
