// SPDX-License-Identifier: MIT
#include "store/measure.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/sysfs.h"

#define READ_BYTES 4096
/* The quickest of these counts: the others may have waited for a processor. */
#define READS 3
#define ENTRIES_MAX 64

static bool add_accesses(const char *disk, uint64_t *sum)
{
	char folder[PATH_MAX], line[PATH_MAX];
	uint64_t reads, writes;

	if (!*disk || !path_join(folder, SYSFS "/block", disk) ||
	    !sysfs_line(line, folder, "stat") ||
	    sscanf(line, "%" SCNu64 " %*s %*s %*s %" SCNu64, &reads, &writes) != 2)
		return false;
	*sum += reads + writes;
	return true;
}

double measure_load(struct load_meter *meter, const struct device *device)
{
	struct load_meter before = *meter, now = { 0 };

	for (unsigned int i = 0; i < device->count; i++)
		if (add_accesses(device->parts[i].disk, &now.accesses))
			now.at_ns = now_ns();
	*meter = now;
	/* A device that was connected anew counts from 0 again. */
	if (!before.at_ns || now.at_ns <= before.at_ns || now.accesses < before.accesses)
		return LOAD_UNKNOWN;
	return (double)(now.accesses - before.accesses) * SEC / (double)(now.at_ns - before.at_ns);
}

/*
 * A file in the folder @dir that can be read past the cache, and without a new time of access;
 * or -1.
 */
static int open_sample(int dir)
{
	int listed = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_NOATIME | O_CLOEXEC), fd = -1;
	DIR *list = listed < 0 ? NULL : fdopendir(listed);
	const struct dirent *entry;
	struct stat st;

	if (!list) {
		if (listed >= 0)
			close(listed);
		return -1;
	}
	for (int i = 0; fd < 0 && i < ENTRIES_MAX && (entry = readdir(list)); i++)
		if (!fstatat(dir, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) && S_ISREG(st.st_mode) &&
		    st.st_size)
			fd = openat(dir, entry->d_name,
				    O_RDONLY | O_DIRECT | O_NOATIME | O_NOFOLLOW | O_NONBLOCK |
					    O_CLOEXEC);
	closedir(list);
	return fd;
}

static int read_block(int fd)
{
	_Alignas(READ_BYTES) char block[READ_BYTES];

	return pread(fd, block, sizeof(block), 0) < 0 ? -errno : 0;
}

/* With nothing to read, this at least makes a network file system ask its server. */
static int ask_for_space(int fd)
{
	struct statvfs space;

	return fstatvfs(fd, &space) ? -errno : 0;
}

static int time_calls(int (*call)(int fd), int fd, uint64_t *ns)
{
	int err = 0;

	*ns = UINT64_MAX;
	for (int i = 0; i < READS && !err; i++) {
		uint64_t start = now_ns(), took;

		err = call(fd);
		took = now_ns() - start;
		*ns = MIN(*ns, MAX(took, 1));
	}
	return err;
}

static int time_folder(int dir, uint64_t *ns)
{
	int fd = open_sample(dir), err = -EINVAL;

	if (fd >= 0) {
		err = time_calls(read_block, fd, ns);
		close(fd);
	}
	/* Some file systems refuse a direct read only when it is tried. */
	return err == -EINVAL ? time_calls(ask_for_space, dir, ns) : err;
}

int measure_latency(const char *path, uint64_t *ns)
{
	struct stat st;
	int fd, err;

	if (stat(path, &st))
		return -errno;
	fd = open(path, O_RDONLY | O_CLOEXEC | (S_ISBLK(st.st_mode) ? O_DIRECT : O_DIRECTORY));
	if (fd < 0)
		return -errno;
	err = S_ISBLK(st.st_mode) ? time_calls(read_block, fd, ns) : time_folder(fd, ns);
	close(fd);
	return err;
}
