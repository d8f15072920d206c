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

#define BUFFER MIB

static int device_read(struct volume *volume, void *to, size_t size, uint64_t offset)
{
	char *buffer = volume->inbox;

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

static int device_write(struct volume *volume, const void *data, size_t size, uint64_t offset)
{
	return direct_write(&volume->direct, data, size, offset);
}

static int device_sync(struct volume *volume, bool durable)
{
	int err = direct_drain(&volume->direct);

	if (err || !durable)
		return err;
	return disk_sync(&volume->direct.disk, &(struct disk_sync){ .fd = volume->fd }, 1);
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
	direct_drain(&volume->direct);
	if (!volume->direct.lost)
		ask(volume, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK }, lock);
}

static bool device_is_locked(struct volume *volume, unsigned int lock)
{
	struct flock byte = { .l_type = F_WRLCK };

	return !ask(volume, F_OFD_GETLK, &byte, lock) || byte.l_type != F_UNLCK;
}

static void device_close(struct volume *volume)
{
	direct_close(&volume->direct);
	munmap(volume->inbox, BUFFER);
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
	return 0;
}

static int make_buffers(struct volume *volume, bool try_ring)
{
	const struct direct_setup setup = { volume->fd, volume->fd, volume->grain, BUFFER,
					    DIRECT_DEPTH_MAX };
	int err;

	volume->inbox =
		mmap(NULL, BUFFER, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (volume->inbox == MAP_FAILED)
		return -errno;
	err = direct_open(&volume->direct, &setup, try_ring);
	if (err)
		munmap(volume->inbox, BUFFER);
	return err;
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
	err = examine(volume) ?: make_buffers(volume, try_ring);
	if (err)
		close(volume->fd);
	return err;
}
