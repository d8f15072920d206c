// SPDX-License-Identifier: MIT
/* A block device as a volume. O_DIRECT, since a page cache would hide other hosts' writes. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/format.h"
#include "store/volume.h"

/* One aligned buffer for each write in flight, and one for reads. */
#define BUFFER (512 * KIB)
#define BUFFERS ((VOLUME_FLIGHTS + 1) * BUFFER)

static char *buffer_of(const struct volume *volume, int i)
{
	return volume->buffers + (size_t)i * BUFFER;
}

static int device_read(struct volume *volume, void *to, size_t size, uint64_t offset)
{
	char *buffer = buffer_of(volume, VOLUME_FLIGHTS);

	for (size_t done = 0, part; done < size; done += part) {
		size_t lead = (offset + done) % volume->grain;
		ssize_t got;

		part = MIN(size - done, BUFFER - lead);
		got = TEMP_FAILURE_RETRY(pread(volume->fd, buffer,
					       ALIGN_UP(lead + part, volume->grain),
					       (off_t)(offset + done - lead)));
		if (got < (ssize_t)(lead + part))
			return got < 0 ? -errno : -EIO;
		memcpy((char *)to + done, buffer + lead, part);
	}
	return 0;
}

/* Write by a plain call what the ring left of flight @i, after @result. */
static void finish(struct volume *volume, int i, int result)
{
	struct flight *flight = &volume->flights[i];
	size_t done = result > 0 ? (size_t)result : 0;

	if (result >= 0 || result == -EAGAIN)
		result = disk_write(&(struct disk){ 0 }, volume->fd, buffer_of(volume, i) + done,
				    flight->size - done, flight->offset + done);
	volume->error = volume->error ?: result;
	flight->size = 0;
}

static void reap(struct volume *volume)
{
	int result, i = disk_reap(&volume->disk, &result);

	if (i < 0)
		volume->lost = true;
	else
		finish(volume, i, result);
}

/* The first flight that is @busy, or free; -1 if there is none. */
static int find_flight(const struct volume *volume, bool busy)
{
	for (int i = 0; i < VOLUME_FLIGHTS && !volume->lost; i++)
		if (!!volume->flights[i].size == busy)
			return i;
	return -1;
}

static void drain(struct volume *volume)
{
	while (find_flight(volume, true) >= 0)
		reap(volume);
}

static void start(struct volume *volume, int i, struct flight flight)
{
	bool started =
		volume->disk.has_ring && disk_start(&volume->disk, volume->fd, buffer_of(volume, i),
						    flight.size, flight.offset, i);

	if (!started) {
		drain(volume);
		disk_close(&volume->disk);
	}
	volume->flights[i] = flight;
	if (!started)
		finish(volume, i, 0);
}

static int device_write(struct volume *volume, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t padded;
		int i;

		while ((i = find_flight(volume, false)) < 0 && !volume->lost)
			reap(volume);
		if (i < 0)
			return -EIO;
		if (volume->error)
			return volume->ops->sync(volume, false);
		part = MIN(size - done, BUFFER);
		padded = ALIGN_UP(part, volume->grain);
		memcpy(buffer_of(volume, i), (const char *)data + done, part);
		memset(buffer_of(volume, i) + part, 0, padded - part);
		start(volume, i, (struct flight){ padded, offset + done });
	}
	return 0;
}

static int device_sync(struct volume *volume, bool durable)
{
	int err;

	drain(volume);
	err = volume->lost ? -EIO : volume->error;
	volume->error = 0;
	return err || !durable ?
		       err :
		       disk_sync(&volume->disk, &(struct disk_sync){ .fd = volume->fd }, 1);
}

/* The lock is the open file's, which each request in flight holds on to. */
static bool ask(const struct volume *volume, int command, struct flock *byte, unsigned int lock)
{
	byte->l_start = lock;
	byte->l_len = 1;
	return !fcntl(volume->fd, command, byte);
}

static bool device_lock(struct volume *volume, unsigned int lock)
{
	return ask(volume, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }, lock);
}

static void device_unlock(struct volume *volume, unsigned int lock)
{
	drain(volume);
	if (!volume->lost)
		ask(volume, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK }, lock);
}

static bool device_is_locked(struct volume *volume, unsigned int lock)
{
	struct flock byte = { .l_type = F_WRLCK };

	return !ask(volume, F_OFD_GETLK, &byte, lock) || byte.l_type != F_UNLCK;
}

static void device_close(struct volume *volume)
{
	drain(volume);
	disk_close(&volume->disk);
	munmap(volume->buffers, BUFFERS);
	close(volume->fd);
}

static int examine(struct volume *volume)
{
	unsigned int physical;
	struct stat st;
	int logical;

	if (fstat(volume->fd, &st) || ioctl(volume->fd, BLKGETSIZE64, &volume->size) ||
	    ioctl(volume->fd, BLKSSZGET, &logical) || ioctl(volume->fd, BLKPBSZGET, &physical))
		return -errno;
	if ((size_t)logical > SECTOR)
		return -EOPNOTSUPP;
	volume->grain = (size_t)logical;
	volume->atomic_size = MIN(MAX(physical, volume->grain), SECTOR);
	/* A container with a /dev of its own shares no locks with us, and so is another host. */
	volume->host = host_self();
	volume->host.machine = hash_word(st.st_dev, volume->host.machine);
	volume->host.inode = st.st_ino;
	volume->buffers =
		mmap(NULL, BUFFERS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return volume->buffers == MAP_FAILED ? -errno : 0;
}

int volume_open_device(struct volume *volume, const char *path, int flags, bool try_ring)
{
	static const struct volume_ops ops = { device_read, device_write,  device_sync,
					       device_lock, device_unlock, device_is_locked,
					       device_close };
	int err;

	*volume = (struct volume){ .ops = &ops, .fd = open(path, flags | O_DIRECT | O_CLOEXEC) };
	if (volume->fd < 0)
		return -errno;
	err = examine(volume);
	if (err)
		close(volume->fd);
	else
		disk_open(&volume->disk, try_ring);
	return err;
}
