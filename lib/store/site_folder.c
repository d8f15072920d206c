// SPDX-License-Identifier: MIT
/* A site that is a folder: a label, and a folder for each area with a job folder's segments. */
#include "store/site_folder.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/id.h"
#include "store/folder.h"
#include "store/scan.h"

#define OPEN_FILE (O_RDONLY | O_NONBLOCK | O_CLOEXEC)

struct area_name area_name(uint64_t key, uint64_t id)
{
	struct area_name name;

	snprintf(name.text, sizeof(name.text), "%016" PRIx64 "-%016" PRIx64 ".area", key, id);
	return name;
}

static bool area_parse(const char *name, uint64_t *key, uint64_t *id)
{
	char *end;

	*key = strtoull(name, &end, 16);
	if (*end != '-')
		return false;
	*id = strtoull(end + 1, NULL, 16);
	return !strcmp(name, area_name(*key, *id).text);
}

uint64_t manifest_sum(const void *text, size_t size, uint64_t key)
{
	return htole64(checksum(text, size, key));
}

int site_folder_open(const struct site *site)
{
	int top = open(site->path, OPEN_FOLDER);

	if (top >= 0)
		return top;
	return errno == ENOTDIR ? -ENOTEMPTY : -errno;
}

static int read_label(int top, struct label *label)
{
	int fd = openat(top, LABEL_FILE, OPEN_FILE);
	char bytes[LABEL_SIZE] = { 0 };
	int err;

	if (fd < 0)
		return errno == ENOENT ? -EMEDIUMTYPE : -errno;
	err = read(fd, bytes, sizeof(bytes)) < 0 ? -EMEDIUMTYPE : label_decode(bytes, label);
	close(fd);
	return err;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

struct contents {
	bool owned, foreign;
	uint64_t key;
};

static void classify(const char *name, void *arg)
{
	struct contents *contents = arg;
	uint64_t key, id;

	if (area_parse(name, &key, &id)) {
		contents->owned = true;
		contents->key = key;
	} else if (!starts_with(name, LABEL_FILE) && !starts_with(name, ".nfs") &&
		   strcmp(name, "lost+found") != 0) {
		contents->foreign = true;
	}
}

int site_folder_identify(int top, struct site_identity *identity)
{
	struct contents contents = { 0 };
	struct label label = { 0 };
	int err = read_label(top, &label);

	identity->version = label.version;
	identity->key = label.key;
	if (err != -EMEDIUMTYPE)
		return err;
	err = names_visit(top, classify, &contents);
	identity->key = contents.key;
	if (err || contents.owned)
		return err;
	return contents.foreign ? -ENOTEMPTY : -ENODATA;
}

static int identify(const struct site *site, struct site_identity *identity)
{
	int top = site_folder_open(site), err;

	if (top < 0)
		return top;
	err = site_folder_identify(top, identity);
	close(top);
	return err;
}

/* Some network file systems keep locks to each host, so only this host's silence is proof. */
static enum writer_fate fate_of(int dir)
{
	int fd = openat(dir, WRITER_FILE, OPEN_FILE);
	enum writer_fate fate = WRITER_UNKNOWN;
	uint64_t machine;

	if (fd < 0)
		return errno == ENOENT ? WRITER_GONE : WRITER_UNKNOWN;
	if (flock(fd, LOCK_SH | LOCK_NB))
		fate = errno == EWOULDBLOCK ? WRITER_LIVE : WRITER_UNKNOWN;
	else if (read(fd, &machine, sizeof(machine)) == sizeof(machine) &&
		 le64toh(machine) == host_self().machine)
		fate = WRITER_GONE;
	close(fd);
	return fate;
}

static char *read_manifest(int dir, uint64_t key)
{
	int fd = openat(dir, MANIFEST_FILE, OPEN_FILE);
	char *text = NULL;
	struct stat st;
	uint64_t sum;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &st) && (size_t)st.st_size >= sizeof(sum)) {
		size_t size = (size_t)st.st_size - sizeof(sum);

		text = xalloc(size + 1);
		if (read(fd, text, size) != (ssize_t)size ||
		    read(fd, &sum, sizeof(sum)) != sizeof(sum) ||
		    sum != manifest_sum(text, size, key)) {
			free(text);
			text = NULL;
		}
	}
	close(fd);
	return text;
}

struct walk {
	int top, err;
	uint64_t key;
	struct site_areas *list;
};

static void list_area(const char *name, void *arg)
{
	struct walk *walk = arg;
	struct site_area area;
	uint64_t key;
	int dir;

	if (!area_parse(name, &key, &area.id) || key != walk->key)
		return;
	dir = openat(walk->top, name, OPEN_FOLDER | O_NOFOLLOW);
	if (dir < 0) {
		if (errno != ENOENT)
			walk->err = -errno;
		return;
	}
	area.writer = fate_of(dir);
	area.manifest = read_manifest(dir, key);
	site_areas_add(walk->list, area);
	close(dir);
}

static int list(const struct site *site, uint64_t key, struct site_areas *areas)
{
	struct walk walk = { .top = site_folder_open(site), .key = key, .list = areas };
	int err;

	if (walk.top < 0)
		return walk.top;
	err = names_visit(walk.top, list_area, &walk) ?: walk.err;
	close(walk.top);
	return err;
}

static int read_area(const struct site *site, uint64_t key, uint64_t id,
		     void (*found)(const void *fact, size_t size), struct store_summary *summary)
{
	char *path = xformat("%s/%s", site->path, area_name(key, id).text);
	int dir = open(path, OPEN_FOLDER | O_NOFOLLOW), status = 0;

	if (dir >= 0) {
		status = folder_load(dir, path, key, found, summary);
		close(dir);
	} else if (errno != ENOENT) {
		status = refuse_unreadable(path, "", strerror(errno));
	}
	free(path);
	return status;
}

static void delete_file(const char *name, void *dir)
{
	unlinkat(*(const int *)dir, name, 0);
}

/* The segments go first, so that a crash leaves no facts without their manifest. */
static int remove_area(int top, const char *name)
{
	int dir = openat(top, name, OPEN_FOLDER | O_NOFOLLOW), err;

	if (dir < 0)
		return errno == ENOENT ? 0 : -errno;
	err = fate_of(dir) == WRITER_LIVE ? -EBUSY :
	      store_remove(dir)		  ?:
					    names_visit(dir, delete_file, &dir);
	close(dir);
	if (!err && unlinkat(top, name, AT_REMOVEDIR))
		err = -errno;
	/* Another node may be retiring it too. */
	return err == -ENOENT ? 0 : err;
}

static int retire(const struct site *site, uint64_t key, uint64_t id)
{
	int top = site_folder_open(site), err;

	if (top < 0)
		return top;
	err = remove_area(top, area_name(key, id).text);
	close(top);
	return err;
}

static void free_file(const char *name, void *arg)
{
	struct walk *walk = arg;
	uint64_t key, id;

	if (area_parse(name, &key, &id) && key == walk->key)
		walk->err = remove_area(walk->top, name) ?: walk->err;
	else if (starts_with(name, LABEL_FILE "."))
		unlinkat(walk->top, name, 0);
}

static int free_site(const struct site *site, uint64_t key)
{
	struct walk walk = { .top = site_folder_open(site), .key = key };
	int err;

	if (walk.top < 0)
		return walk.top;
	err = names_visit(walk.top, free_file, &walk) ?: walk.err;
	if (!err && unlinkat(walk.top, LABEL_FILE, 0) && errno != ENOENT)
		err = -errno;
	close(walk.top);
	return err;
}

const struct site_ops folder_site = { identify, list, read_area, retire, free_site };
