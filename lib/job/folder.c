// SPDX-License-Identifier: MIT
#include "job/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/ranks.h"
#include "job/annex.h"
#include "job/guests.h"
#include "job/manifest.h"
#include "store/store.h"

/* A driver that was killed a moment ago may not have begun to exit. */
#define LIVE_WAIT (200 * MSEC)
/* One that is exiting, or its agent, may have much memory to free and a slow disk. */
#define DYING_WAIT (10 * SEC)

static const char *const records[] = { JOB_SBATCH ".new",   JOB_SBATCH,		 JOB_STATUS ".new",
				       JOB_STATUS,	    JOB_BULLETIN ".new", JOB_BULLETIN,
				       JOB_MANIFEST ".new", JOB_MANIFEST };

static bool is_record(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		if (!strcmp(name, records[i]))
			return true;
	return false;
}

static bool is_output(const char *name)
{
	return !strcmp(name, JOB_STDOUT) ||
	       !strncmp(name, JOB_DRAFT_PREFIX, strlen(JOB_DRAFT_PREFIX));
}

static bool is_file_systems(const char *name)
{
	return !strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, "lost+found") ||
	       !strncmp(name, ".nfs", strlen(".nfs"));
}

static bool is_secret(const char *name)
{
	return !strcmp(name, JOB_SECRET) || !strcmp(name, JOB_SECRET ".new");
}

DIR *folder_list(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream && fd >= 0)
		close(fd);
	return stream;
}

static bool has_manifest(int dir)
{
	size_t size;
	char *text = folder_read(dir, JOB_MANIFEST, &size);
	bool ours = text && !strncmp(text, MANIFEST_MAGIC, strlen(MANIFEST_MAGIC));

	free(text);
	return ours;
}

static bool has_only_annexes(int dir)
{
	DIR *stream = folder_list(dir, JOB_NODES);
	struct dirent *entry;

	if (!stream)
		return false;
	do
		entry = readdir(stream);
	while (entry && (is_file_systems(entry->d_name) || annex_is_named(entry->d_name)));
	closedir(stream);
	return !entry;
}

static int survey_annex(int dir, const char *name, void *arg)
{
	struct folder_survey *whole = arg, part;
	int err = folder_survey(dir, &part);

	if (part.foreign && !whole->foreign)
		whole->foreign = xformat("%s/%s", name, part.foreign);
	free(part.foreign);
	whole->files += part.files;
	whole->segments += part.segments;
	whole->bytes += part.bytes;
	return err;
}

int folder_survey(int dir, struct folder_survey *survey)
{
	DIR *stream = folder_list(dir, ".");
	char *doubtful = NULL;
	struct dirent *entry;
	bool locked = false;
	struct stat st;
	int err;

	*survey = (struct folder_survey){ 0 };
	if (!stream)
		return -errno;
	for (errno = 0; (entry = readdir(stream)); errno = 0) {
		const char *name = entry->d_name;
		bool lock = !strcmp(name, JOB_LOCK);

		if (is_file_systems(name) || fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW))
			continue;
		if (!strcmp(name, JOB_NODES) && has_only_annexes(dir)) {
			doubtful = doubtful ?: xformat("%s", name);
			continue;
		}
		if (!strcmp(name, JOB_GUESTS) && S_ISDIR(st.st_mode) &&
		    guests_survey(dir, survey)) {
			doubtful = doubtful ?: xformat("%s", name);
			continue;
		}
		if (!S_ISREG(st.st_mode) || !(lock || is_record(name) || is_secret(name) ||
					      is_output(name) || store_owns(name))) {
			if (!survey->foreign)
				survey->foreign = xformat("%s", name);
			continue;
		}
		if (is_record(name) && st.st_size && !doubtful)
			doubtful = xformat("%s", name);
		locked |= lock;
		survey->files += !is_secret(name);
		survey->segments += store_owns(name);
		survey->bytes += (uint64_t)st.st_blocks * 512;
	}
	err = -errno;
	closedir(stream);
	if (!err)
		err = annexes_visit(dir, survey_annex, survey);

	/* Anyone may have a job.json or a status.json. */
	if (doubtful && !survey->foreign && !locked && !survey->segments && !has_manifest(dir))
		survey->foreign = doubtful;
	else
		free(doubtful);
	return err;
}

static int remove_file(int dir, const char *name)
{
	return unlinkat(dir, name, 0) && errno != ENOENT ? -errno : 0;
}

/* One that stays, under a lock that lingers, has another key than the next job's. */
static int wipe_annex(int dir, const char *name, void *top)
{
	int err = annex_remove(*(int *)top, name);

	(void)dir;
	return err == -EBUSY ? 0 : err;
}

int folder_wipe(int dir)
{
	DIR *stream = folder_list(dir, ".");
	struct dirent *entry;
	int err;

	if (!stream)
		return -errno;
	err = annexes_visit(dir, wipe_annex, &dir) ?: guests_remove(dir);
	unlinkat(dir, JOB_NODES, AT_REMOVEDIR);
	while (!err && (entry = readdir(stream)))
		if (store_owns(entry->d_name) || is_output(entry->d_name))
			err = remove_file(dir, entry->d_name);
	closedir(stream);
	for (size_t i = 0; !err && i < ARRAY_SIZE(records); i++)
		err = remove_file(dir, records[i]);
	return err;
}

int folder_empty(int dir)
{
	static const char *const last[] = { JOB_SECRET ".new", JOB_SECRET, JOB_LOCK };
	int err = folder_wipe(dir);

	for (size_t i = 0; !err && i < ARRAY_SIZE(last); i++)
		err = remove_file(dir, last[i]);
	return err;
}

char *folder_read(int dir, const char *name, size_t *size)
{
	int fd = openat(dir, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	size_t room = 0;
	char *text = NULL;
	ssize_t got;

	if (fd < 0)
		return NULL;
	*size = 0;
	do {
		if (*size == room) {
			room = room ? 2 * room : 8 * KIB;
			text = xrealloc(text, room + 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, text + *size, room - *size));
		*size += got > 0 ? (size_t)got : 0;
	} while (got > 0);
	close(fd);
	if (got < 0) {
		free(text);
		return NULL;
	}
	text[*size] = '\0';
	return text;
}

json_t *folder_read_json(int dir, const char *name)
{
	size_t size;
	char *text = folder_read(dir, name, &size);
	json_t *json = text ? json_loadb(text, size, 0, NULL) : NULL;

	free(text);
	return json;
}

/* Not dprintf(): an fflush(NULL) in another thread, or in a fork, writes its buffer again. */
static bool write_text(int fd, const char *text)
{
	for (size_t left = strlen(text); left;) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, text, left));

		if (done < 0)
			return false;
		text += done;
		left -= (size_t)done;
	}
	return true;
}

int folder_write(int dir, const char *name, const char *text, bool durable)
{
	char draft[NAME_MAX];
	struct rlimit limit;
	int fd, err = 0;

	/* The write would raise SIGXFSZ in the user's process. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < strlen(text))
		return -EFBIG;
	snprintf(draft, sizeof(draft), "%s.new", name);
	fd = openat(dir, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0)
		return -errno;
	if (!write_text(fd, text) || (durable && fdatasync(fd)))
		err = -errno;
	if (close(fd) && !err)
		err = -errno;
	if (!err && renameat(dir, draft, dir, name))
		err = -errno;
	if (err)
		unlinkat(dir, draft, 0);
	/* Some file systems cannot sync a folder. */
	else if (durable && fsync(dir) && errno != EINVAL)
		err = -errno;
	return err;
}

bool folder_driver(int dir, pid_t *pid)
{
	int fd = openat(dir, JOB_LOCK, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct flock lock = { .l_type = F_WRLCK };
	bool held = fd >= 0 && !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	*pid = held && lock.l_pid > 0 ? lock.l_pid : 0;
	return held;
}

enum hold folder_hold(int dir)
{
	char *text, *launch;
	bool earlier;
	size_t size;
	pid_t pid;

	if (!folder_driver(dir, &pid))
		return UNHELD;
	text = ranks()->allocation && ranks()->launch ? folder_read(dir, JOB_LOCK, &size) : NULL;
	earlier = text && strtoull(text, &launch, 10) == ranks()->allocation &&
		  strtoull(launch, NULL, 16) != ranks()->launch;
	free(text);
	return earlier ? LINGERING : HELD;
}

/* An exiting process loses its executable first, and its locks after all its memory. */
static bool is_exiting(pid_t pid)
{
	char path[32], byte;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return pid && readlink(path, &byte, 1) < 0 && errno == ENOENT;
}

int folder_take(int dir, const char *path)
{
	uint64_t start = now_ns();
	pid_t driver;

	/* Where there is no flock, folder_announce() still keeps two drivers apart. */
	while ((flock(dir, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) ||
	       folder_driver(dir, &driver)) {
		uint64_t waited = now_ns() - start;

		if (waited > LIVE_WAIT && folder_driver(dir, &driver) && !is_exiting(driver))
			return refuse(
				EX_DATAERR,
				"%s is in use by a running job (pid %d); wait for it, or stop it",
				quoted(path), driver);
		if (waited > DYING_WAIT)
			return refuse(
				EX_DATAERR,
				"%s is in use by a job that is starting, exiting or being replayed; try again later",
				quoted(path));
		usleep(2000);
	}
	return 0;
}

int folder_announce(int dir, struct kept_fd *kept)
{
	int fd = openat(dir, JOB_LOCK, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	struct flock lock = { .l_type = F_WRLCK };

	if (fd < 0)
		return -errno;
	/* Moved first: closing any descriptor of the file drops a record lock. */
	*kept = fd_keep(fd);
	if (fcntl(kept->fd, F_SETLK, &lock))
		return errno == EACCES ? -EAGAIN : -errno;
	if (lseek(kept->fd, 0, SEEK_END) > 0 &&
	    (ftruncate(kept->fd, 0) || lseek(kept->fd, 0, SEEK_SET)))
		return -errno;
	/* For folder_hold(). Without it, the lock is merely taken to be a live one. */
	if (ranks()->allocation && ranks()->launch)
		dprintf(kept->fd, "%" PRIu64 " %016" PRIx64 "\n", ranks()->allocation,
			ranks()->launch);
	return 0;
}

struct kept_fd fd_keep(int fd)
{

	struct stat st = { 0 };

	fd = fd_set_aside(fd);
	fstat(fd, &st);
	return (struct kept_fd){ fd, st.st_dev, st.st_ino };
}

bool fd_still_kept(const struct kept_fd *kept)
{
	struct stat st;

	return kept->ino && !fstat(kept->fd, &st) && st.st_dev == kept->dev &&
	       st.st_ino == kept->ino;
}

void fd_release(struct kept_fd *kept)
{
	if (fd_still_kept(kept))
		close(kept->fd);
	*kept = (struct kept_fd){ .fd = -1 };
}
